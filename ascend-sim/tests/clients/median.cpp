// An ordinary CANN program, linked against the simulator by `cargo xtask sim-lib --check`.
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "aclnn.h"

extern "C" {
aclnnStatus aclnnKthvalueGetWorkspaceSize(const aclTensor *self, int64_t k, int64_t dim, bool keepdim,
                                          aclTensor *values, aclTensor *indices, uint64_t *size,
                                          aclOpExecutor **executor);
aclnnStatus aclnnKthvalue(void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream);
}

#define CHECK(call)                                                             \
  if (int code = (call)) {                                                      \
    std::fprintf(stderr, "%s gave %d: %s\n", #call, code, aclGetRecentErrMsg()); \
    std::exit(1);                                                               \
  }

static aclTensor *vector(int64_t length, aclDataType type, void **data) {
  const int64_t stride = 1;
  CHECK(aclrtMalloc(data, length * aclDataTypeSize(type), ACL_MEM_MALLOC_HUGE_FIRST));
  return aclCreateTensor(&length, 1, type, &stride, 0, ACL_FORMAT_ND, &length, 1, *data);
}

int main() {
  aclrtStream stream;
  CHECK(aclInit(nullptr));
  CHECK(aclrtSetDevice(0));
  CHECK(aclrtCreateStream(&stream));

  const float numbers[] = {9, 1, 7, 3, 5};
  void *data[4];
  aclTensor *tensors[] = {vector(5, ACL_FLOAT, &data[0]), vector(1, ACL_FLOAT, &data[1]), vector(1, ACL_INT64, &data[2])};
  CHECK(aclrtMemcpy(data[0], sizeof numbers, numbers, sizeof numbers, ACL_MEMCPY_HOST_TO_DEVICE));

  uint64_t size;
  aclOpExecutor *executor;
  CHECK(aclnnKthvalueGetWorkspaceSize(tensors[0], 3, 0, true, tensors[1], tensors[2], &size, &executor));
  CHECK(aclrtMalloc(&data[3], size, ACL_MEM_MALLOC_HUGE_FIRST));
  CHECK(aclnnKthvalue(data[3], size, executor, stream));
  CHECK(aclrtSynchronizeStream(stream));

  float median;
  int64_t index;
  CHECK(aclrtMemcpy(&median, sizeof median, data[1], sizeof median, ACL_MEMCPY_DEVICE_TO_HOST));
  CHECK(aclrtMemcpy(&index, sizeof index, data[2], sizeof index, ACL_MEMCPY_DEVICE_TO_HOST));

  for (aclTensor *tensor : tensors) CHECK(aclDestroyTensor(tensor));
  for (void *block : data) CHECK(aclrtFree(block));
  CHECK(aclrtDestroyStream(stream));
  CHECK(aclrtResetDevice(0));
  CHECK(aclFinalize());
  std::printf("median %g at %ld\n", median, static_cast<long>(index));
}
