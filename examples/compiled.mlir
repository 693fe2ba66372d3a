// A small made-up model, with what atc records in an .om: engines, sizes and offsets.
!image = tensor<1x3x32x32xf32, #ge.layout<NCHW>>
!half = tensor<1x3x32x32xf16, #ge.layout<NCHW>>
!blocked = tensor<1x1x32x32x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 3, 32, 32]>>
!filter = tensor<1x2x16x16xf16, #ge.layout<FRACTAL_Z from NCHW [32, 3, 1, 1]>>
!features = tensor<1x2x32x32x16xf16, #ge.layout<NC1HWC0 from NCHW [1, 32, 32, 32]>>
!plain = tensor<1x32x32x32xf16, #ge.layout<NCHW>>
ge.graph "tiny" model {attributes = {
    soc_version = "Ascend310", atc_version = "7.0",
    atc_cmdline = "atc --model=tiny.onnx --framework=5 --output=tiny --soc_version=Ascend310",
    memory_size = 243712, zero_copy_memory_size = 78848, weight_size = 1024, stream_num = 1}} {
  %image = ge.Data() {index = 0} fields {output_i = [164864]} -> (!image {size = 12320})
  %filter = ge.Const() -> !filter
  %trans_Cast_0 = ge.Cast(%image) {dst_type = f16, _ge_attr_op_kernel_lib_name = "AIcoreEngine"}
      fields {input_i = [164864], output_i = [0]} -> (!half {size = 6176})
  %trans_TransData_1 = ge.TransData(%trans_Cast_0)
      {src_format = "NCHW", dst_format = "NC1HWC0", _ge_attr_op_kernel_lib_name = "AIcoreEngine"}
      fields {input_i = [0], output_i = [66048]} -> (!blocked {size = 32800})
  %conv = ge.Conv2D(%trans_TransData_1, %filter)
      {strides = [1, 1, 1, 1], pads = [0, 0, 0, 0], data_format = "NCHW", _ge_attr_op_kernel_lib_name = "AIcoreEngine"}
      fields {input_i = [66048, 0], output_i = [0]} -> (!features {size = 65568})
  %trans_TransData_2 = ge.TransData(%conv)
      {src_format = "NC1HWC0", dst_format = "NCHW", _ge_attr_op_kernel_lib_name = "AIcoreEngine"}
      fields {input_i = [0], output_i = [98816]} -> (!plain {size = 65568})
  %shuffle = ge.Op<RandomShuffle>(%trans_TransData_2) {_ge_attr_op_kernel_lib_name = "aicpu_tf_kernel"}
      fields {input_i = [98816], output_i = [177664]} -> (!plain {size = 65568})
  ge.NetOutput "output"(%shuffle)
}

// RUN: ge-inspect memory %s | filecheck %s
// CHECK: the plan agrees with the memory model
