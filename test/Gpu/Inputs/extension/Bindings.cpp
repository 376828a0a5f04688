#include <torch/csrc/utils/pybind.h>

void leakyInto(const at::Tensor &X, const at::Tensor &Sign, const at::Tensor &Y,
               int64_t Slack);
at::Tensor pickRows(const at::Tensor &Table, const at::Tensor &Rows);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, Module) {
  Module.def("leaky_into", leakyInto).def("pick_rows", pickRows);
}
