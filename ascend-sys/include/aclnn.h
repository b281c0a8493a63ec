// The aclnn prototypes that this project uses. After a change, run `cargo xtask codegen`, and
// `cargo xtask abi --include DIR` on Huawei's headers.
#include <cstdint>

#include "acl/acl_base.h"

extern "C" {

typedef int32_t aclnnStatus;
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalarList aclScalarList;

#define ACLNN_SUCCESS 0
#define ACLNN_ERR_PARAM_NULLPTR 161001
#define ACLNN_ERR_PARAM_INVALID 161002
#define ACLNN_ERR_RUNTIME_ERROR 361001
#define ACLNN_ERR_INNER 561000
#define ACLNN_ERR_INNER_INFERSHAPE_ERROR 561001
#define ACLNN_ERR_INNER_TILING_ERROR 561002
#define ACLNN_ERR_INNER_FIND_KERNEL_ERROR 561003
#define ACLNN_ERR_INNER_CREATE_EXECUTOR 561101
#define ACLNN_ERR_INNER_NOT_TRANS_EXECUTOR 561102
#define ACLNN_ERR_INNER_NULLPTR 561103
#define ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND 561107
#define ACLNN_ERR_INNER_LOAD_JSON_FAILED 561108
#define ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND 561112

aclnnStatus aclnnInit(const char *configPath);
aclnnStatus aclnnFinalize();

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData);
aclScalar *aclCreateScalar(void *value, aclDataType dataType);
aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size);
aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size);
aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size);
aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size);
aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size);
aclnnStatus aclDestroyTensor(const aclTensor *tensor);
aclnnStatus aclDestroyScalar(const aclScalar *scalar);
aclnnStatus aclDestroyIntArray(const aclIntArray *array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray *array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray *array);
aclnnStatus aclDestroyScalarList(const aclScalarList *array);
aclnnStatus aclDestroyTensorList(const aclTensorList *array);

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor);
aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, const size_t index, aclTensor *tensor, void *addr);
aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, const size_t index, aclTensor *tensor, void *addr);
aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, const size_t index, aclTensor *tensor, void *addr);

// Both phases of an operator.
#define OPERATOR(name, ...)                                                                                 \
  aclnnStatus aclnn##name##GetWorkspaceSize(__VA_ARGS__, uint64_t *workspaceSize, aclOpExecutor **executor); \
  aclnnStatus aclnn##name(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream);

OPERATOR(Abs, const aclTensor *self, aclTensor *out)
OPERATOR(Neg, const aclTensor *self, aclTensor *out)
OPERATOR(Exp, const aclTensor *self, aclTensor *out)
OPERATOR(Log, const aclTensor *self, aclTensor *out)
OPERATOR(Sqrt, const aclTensor *self, aclTensor *out)
OPERATOR(Rsqrt, const aclTensor *self, aclTensor *out)
OPERATOR(Reciprocal, const aclTensor *self, aclTensor *out)
OPERATOR(Sin, const aclTensor *self, aclTensor *out)
OPERATOR(Cos, const aclTensor *self, aclTensor *out)
OPERATOR(Tanh, const aclTensor *self, aclTensor *out)
OPERATOR(Erf, const aclTensor *self, aclTensor *out)
OPERATOR(Sigmoid, const aclTensor *self, aclTensor *out)
OPERATOR(Silu, const aclTensor *self, aclTensor *out)
OPERATOR(Relu, const aclTensor *self, const aclTensor *out)
OPERATOR(GeluV2, const aclTensor *x, int64_t approximate, aclTensor *y)

OPERATOR(Add, const aclTensor *self, const aclTensor *other, const aclScalar *alpha, aclTensor *out)
OPERATOR(Sub, const aclTensor *self, const aclTensor *other, const aclScalar *alpha, aclTensor *out)
OPERATOR(Adds, const aclTensor *self, const aclScalar *other, const aclScalar *alpha, aclTensor *out)
OPERATOR(Subs, const aclTensor *self, const aclScalar *other, const aclScalar *alpha, aclTensor *out)
OPERATOR(Mul, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(Div, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(Maximum, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(Minimum, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(Muls, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(Divs, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(PowTensorScalar, const aclTensor *self, const aclScalar *exponent, const aclTensor *out)

OPERATOR(EqTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(NeTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(LtTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(LeTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(GtTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(GeTensor, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(EqScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(NeScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(LtScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(LeScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(GtScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)
OPERATOR(GeScalar, const aclTensor *self, const aclScalar *other, aclTensor *out)

OPERATOR(SWhere, const aclTensor *condition, const aclTensor *self, const aclTensor *other, aclTensor *out)
OPERATOR(InplaceMaskedFillScalar, aclTensor *selfRef, const aclTensor *mask, const aclScalar *value)
OPERATOR(Clamp, const aclTensor *self, const aclScalar *clipValueMin, const aclScalar *clipValueMax, aclTensor *out)
OPERATOR(Tril, const aclTensor *self, int64_t diagonal, aclTensor *out)
OPERATOR(Triu, const aclTensor *self, int64_t diagonal, aclTensor *out)

OPERATOR(Cast, const aclTensor *self, aclDataType dtype, aclTensor *out)
OPERATOR(InplaceCopy, aclTensor *selfRef, const aclTensor *src)
OPERATOR(InplaceFillScalar, aclTensor *selfRef, const aclScalar *value)
OPERATOR(Arange, const aclScalar *start, const aclScalar *end, const aclScalar *step, aclTensor *out)
OPERATOR(Cat, const aclTensorList *tensors, int64_t dim, aclTensor *out)

OPERATOR(Matmul, const aclTensor *self, const aclTensor *mat2, aclTensor *out, int8_t cubeMathType)
OPERATOR(BatchMatMul, const aclTensor *self, const aclTensor *mat2, aclTensor *out, int8_t cubeMathType)
OPERATOR(Addmm, const aclTensor *self, const aclTensor *mat1, const aclTensor *mat2, const aclScalar *beta, const aclScalar *alpha, aclTensor *out, int8_t cubeMathType)

OPERATOR(Softmax, const aclTensor *self, int64_t dim, aclTensor *out)
OPERATOR(LogSoftmax, const aclTensor *self, int64_t dim, aclTensor *out)
OPERATOR(LayerNorm, const aclTensor *input, const aclIntArray *normalizedShape, const aclTensor *weightOptional, const aclTensor *biasOptional, double eps, aclTensor *out, aclTensor *meanOutOptional, aclTensor *rstdOutOptional)
OPERATOR(RmsNorm, const aclTensor *x, const aclTensor *gamma, double epsilon, const aclTensor *yOut, const aclTensor *rstdOut)

OPERATOR(Embedding, const aclTensor *weight, const aclTensor *indices, const aclTensor *out)
OPERATOR(IndexSelect, const aclTensor *self, int64_t dim, const aclTensor *index, aclTensor *out)
OPERATOR(Gather, const aclTensor *self, int64_t dim, const aclTensor *index, aclTensor *out)

OPERATOR(ReduceSum, const aclTensor *self, const aclIntArray *dims, bool keepDims, aclDataType dtype, aclTensor *out)
OPERATOR(Mean, const aclTensor *self, const aclIntArray *dims, bool keepDims, aclDataType dtype, aclTensor *out)
OPERATOR(Amax, const aclTensor *self, const aclIntArray *dim, bool keepDim, aclTensor *out)
OPERATOR(Amin, const aclTensor *self, const aclIntArray *dim, bool keepDim, aclTensor *out)
OPERATOR(MaxDim, const aclTensor *self, int64_t dim, bool keepdim, aclTensor *out, aclTensor *indices)
OPERATOR(MinDim, const aclTensor *self, int64_t dim, bool keepdim, aclTensor *out, aclTensor *indices)
OPERATOR(ArgMax, const aclTensor *self, int64_t dim, bool keepdim, aclTensor *out)
OPERATOR(ArgMin, const aclTensor *self, int64_t dim, bool keepdim, aclTensor *out)
OPERATOR(Cumsum, const aclTensor *self, int64_t dim, aclDataType dtype, aclTensor *out)

OPERATOR(Kthvalue, const aclTensor *self, int64_t k, int64_t dim, bool keepdim, aclTensor *valuesOut, aclTensor *indicesOut)
OPERATOR(Topk, const aclTensor *self, int64_t k, int64_t dim, bool largest, bool sorted, aclTensor *valuesOut, aclTensor *indicesOut)
OPERATOR(Sort, const aclTensor *self, bool stable, int64_t dim, bool descending, aclTensor *valuesOut, aclTensor *indicesOut)
OPERATOR(Median, const aclTensor *self, aclTensor *valuesOut)
OPERATOR(MedianDim, const aclTensor *self, int64_t dim, bool keepDim, aclTensor *valuesOut, aclTensor *indicesOut)
}
