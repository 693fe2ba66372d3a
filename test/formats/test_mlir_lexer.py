"""Our lexer takes short cuts, and must still give the tokens that xDSL's gives."""

from pathlib import Path

import pytest
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRTokenKind

from xdsl_ge.formats.mlir.parser import _Lexer

EXAMPLE = Path(__file__).parents[2] / "examples" / "data_to_output.mlir"


def tokens(lexer_class, text):
    lexer, found = lexer_class(Input(text, "text")), []
    while (token := lexer.lex()).kind != MLIRTokenKind.EOF:
        found.append((token.kind, token.span.start, token.span.end))
    return found


@pytest.mark.parametrize(
    "text",
    [
        EXAMPLE.read_text(),
        EXAMPLE.read_text().replace("\n", "\r\n"),
        "{-# a #-} { } -> - + * ? | ... ( ) [ ] < > : , =",
        '%0#1 %a.b-c ^bb0 @f @"g h" !t #a "s\\n" ""',
        "0 0x1F 1.5e-3 2x3xf32 1.",
        "\f(\v)\t// a comment with no end of line",
        "a//b\n//c\n\n  d ",
    ],
    ids=["example", "crlf", "marks", "names", "numbers", "spaces", "comments"],
)
def test_tokens_are_those_of_xdsl(text):
    assert tokens(_Lexer, text) == tokens(MLIRLexer, text) != []
