"""
Times `ge-inspect` as whole processes, and prints Markdown tables.

    python benchmarks/inspection.py [--megabytes N] [--nodes N] [FILE...]

The first table is `stats` on generated models that are nearly all weights. The second
is every subcommand on each FILE, or on the examples. The third shows how the time grows
with the number of nodes.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from costs import Cost, run

ROOT = Path(__file__).parents[1]
COMMAND = [str(Path(sys.executable).with_name("ge-inspect"))]


def write_models(folder: Path, megabytes: int, tensors: int) -> None:
    """The same model as .air and as .om, with random weights."""
    sys.path.append(str(ROOT / "test" / "support"))
    import numpy as np
    import om_files as om

    from xdsl_ge.tools import api

    builder = api.GraphBuilder()
    size, rng = megabytes * 10**6 // tensors, np.random.default_rng(0)
    last = builder.data(api.ge.Descriptor.plain(api.ge.DataType.UINT8, [size]))
    for _ in range(tensors):
        weights = builder.const(rng.integers(0, 256, size, np.uint8))
        last = builder.add("Add", [last, weights])
    builder.output([last])
    api.save(builder.module(), folder / "model.air")

    model = om.pb.ModelDef.FromString((folder / "model.air").read_bytes())
    partitions = [(om.WEIGHTS, om.take_weights(model)), (om.MODEL_DEF, model)]
    (folder / "model.om").write_bytes(om.container(partitions, wide=True))


def measure(*args: str | Path) -> Cost:
    return run([*COMMAND, *args])


def print_large_models(megabytes: int) -> None:
    print("| `stats` on | tensors | file, MB | seconds | peak, MB | peak / file |")
    print("|---|--:|--:|--:|--:|--:|")
    for tensors in (500, 1):
        with tempfile.TemporaryDirectory() as name:
            # A child's peak memory starts at its parent's, so the parent stays small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_models, Path(name), megabytes, tensors).result()
            for path in sorted(Path(name).iterdir()):
                seconds, peak, _ = measure("stats", path)
                size = path.stat().st_size / 10**6
                print(
                    f"| `{path.suffix}` | {tensors} | {size:.0f} | {seconds:.2f} "
                    f"| {peak:.0f} | {peak / size:.2f} |",
                    flush=True,
                )


def a_node_of(path: Path) -> str:
    """The costliest conversion, as a user would pick it, or else any node."""
    stats = json.loads(subprocess.check_output([*COMMAND, "stats", "--json", path]))
    if stats["moves"]:
        return stats["moves"][0]["node"]
    from xdsl_ge.tools import api

    return next(api.ge.root_graphs(api.load(path))).nodes[0].node_name


def print_commands(paths: list[Path]) -> None:
    print(
        "| seconds on | `stats` | `why` | `memory` | `diff` with itself | `extract` "
        "| `draw` all, SVG |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for path in paths:
        runs = [
            measure("stats", path),
            measure("why", path),
            measure("memory", path),
            measure("diff", path, path),
            measure("extract", path, "--node", a_node_of(path)),
            measure("draw", path, "-t", "svg"),
        ]
        cells = " | ".join(f"{cost.seconds:.2f}" for cost in runs)
        print(f"| `{path.name}` | {cells} |", flush=True)


def write_finished_model(path: Path, nodes: int) -> None:
    """Layers with conversions, copies and constants, planned on two streams."""
    from xdsl.dialects.builtin import DictionaryAttr

    from xdsl_ge.dialects.ge.attributes import to_attributes
    from xdsl_ge.tools import api

    ge = api.ge
    plain = ge.Descriptor.plain(ge.DataType.FLOAT16, [1, 8, 4, 4], ge.Format("NCHW"))
    blocked = plain.changed(shape=[1, 1, 4, 4, 16], format=ge.Format("NC1HWC0"))
    there = {"src_format": "NCHW", "dst_format": "NC1HWC0"}
    back = {"src_format": "NC1HWC0", "dst_format": "NCHW"}
    builder = api.GraphBuilder()
    chain = [builder.data(plain)]
    for layer in range(nodes // 5):
        weights = builder.add("Const", [], [blocked], name=f"dynamic_const_{layer}")
        chain.append(builder.add("TransData", [chain[-1]], [blocked], **there))
        chain.append(builder.add("Mul", [chain[-1], weights], [blocked]))
        chain.append(builder.add("TransData", [chain[-1]], [plain], **back))
        chain.append(builder.add("Identity", [chain[-1]], [plain]))
    for step, node in enumerate(chain):
        fields = {"output_i": (step % 3 * 512,), "stream_id": step // 7 % 2}
        node.properties["fields"] = DictionaryAttr(to_attributes(fields))
    builder.output([chain[-1]])
    api.save(builder.module(), path)


def print_growth(most: int) -> None:
    print("| seconds for nodes | `stats` | `why` | `memory` | `diff` | `draw`, DOT |")
    print("|--:|--:|--:|--:|--:|--:|")
    for nodes in (most // 10, most):
        with tempfile.TemporaryDirectory() as name:
            path = Path(name) / "model.air"
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_finished_model, path, nodes).result()
            commands = ["stats"], ["why"], ["memory"], ["diff", path], ["draw"]
            cells = " | ".join(f"{measure(*c, path).seconds:.2f}" for c in commands)
            print(f"| {nodes:,} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times ge-inspect.")
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--megabytes", type=int, default=500, help="of weights")
    parser.add_argument(
        "--nodes", type=int, default=100_000, help="in the largest graph"
    )
    args = parser.parse_args()
    print_large_models(args.megabytes)
    print()
    print_commands(
        args.files
        or [*sorted(ROOT.glob("examples/dumps/*")), ROOT / "examples/compiled.mlir"]
    )
    print()
    print_growth(args.nodes)


if __name__ == "__main__":
    main()
