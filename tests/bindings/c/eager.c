// One op at a time.
#include <stdio.h>
#include <string.h>

#include "kit.h"
#include "tensorflow/c/eager/c_api.h"

static TFE_Context* context;

// Takes over the tensor.
static TFE_TensorHandle* Handle(TF_Tensor* tensor) {
  TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, status);
  TF_DeleteTensor(tensor);
  return handle;
}

static TFE_Op* Op(const char* name, int count, TFE_TensorHandle** inputs) {
  TFE_Op* op = TFE_NewOp(context, name, status);
  RequireOk();
  for (int i = 0; i < count; ++i) TFE_OpAddInput(op, inputs[i], status);
  return op;
}

// Executes the op, prints what comes of it, and deletes it.
static void Show(const char* what, TFE_Op* op) {
  TFE_TensorHandle* results[4];
  int count = 4;
  TFE_Execute(op, results, &count, status);
  TFE_DeleteOp(op);
  if (TF_GetCode(status) != TF_OK || count == 0) {
    ShowCode(what);
    return;
  }
  for (int i = 0; i < count; ++i) {
    ShowTensor(what, TFE_TensorHandleResolve(results[i], status));
    TFE_DeleteTensorHandle(results[i]);
  }
}

static void Ops(TFE_TensorHandle* matrix, TFE_TensorHandle* zero) {
  Show("a product", Op("MatMul", 2, (TFE_TensorHandle*[]){matrix, matrix}));
  TFE_Op* op = Op("MatMul", 2, (TFE_TensorHandle*[]){matrix, matrix});
  TFE_OpSetAttrBool(op, "transpose_a", 1);
  unsigned char is_list = 1;
  const TF_AttrType kind = TFE_OpGetAttrType(op, "transpose_a", &is_list, status);
  printf("its attr: kind %d, list %d\n", kind, is_list);
  Show("transposed", op);

  op = Op("ConcatV2", 0, NULL);
  TFE_OpAddInputList(op, (TFE_TensorHandle*[]){matrix, matrix}, 2, status);
  TFE_OpAddInput(op, zero, status);
  printf("inputs: %d, in the list: %d\n", TFE_OpGetFlatInputCount(op, status),
         TFE_OpGetInputLength(op, "values", status));
  Show("joined", op);
  op = Op("Unpack", 1, &matrix);
  TFE_OpSetAttrInt(op, "num", 2);
  Show("a row", op);
  op = Op("AsString", 1, &matrix);
  TFE_OpSetAttrInt(op, "precision", 1);
  Show("as text", op);

  op = Op("Neg", 1, &matrix);
  TFE_OpSetAttrType(op, "T", TF_INT32);
  Show("another type, set after the input", op);
  op = Op("Neg", 0, NULL);
  TFE_OpSetAttrType(op, "T", TF_INT32);
  TFE_OpAddInput(op, matrix, status);
  Show("another type, set before the input", op);

  TFE_NewOp(context, "NoSuchOp", status);
  ShowCode("an unknown op");
  Show("mixed types", Op("AddV2", 2, (TFE_TensorHandle*[]){matrix, zero}));
  Show("a scalar for a matrix", Op("MatMul", 2, (TFE_TensorHandle*[]){zero, zero}));
}

static TFE_TensorHandle* NewVariable(TFE_TensorHandle* value) {
  const char* anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  TFE_Op* op = Op("VarHandleOp", 0, NULL);
  TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  TFE_OpSetAttrShape(op, "shape", (int64_t[]){2, 2}, 2, status);
  TFE_OpSetAttrString(op, "shared_name", anonymous, strlen(anonymous));
  TFE_TensorHandle* variable = NULL;
  TFE_Execute(op, &variable, &(int){1}, status);
  RequireOk();
  TFE_DeleteOp(op);
  Show("assigning", Op("AssignVariableOp", 2, (TFE_TensorHandle*[]){variable, value}));
  return variable;
}

static void Variables(TFE_TensorHandle* matrix) {
  TFE_TensorHandle* variables[] = {NewVariable(matrix), NewVariable(matrix)};
  Show("adding", Op("AssignAddVariableOp", 2, (TFE_TensorHandle*[]){variables[0], matrix}));
  for (int i = 0; i < 2; ++i) {
    TFE_Op* op = Op("ReadVariableOp", 1, variables + i);
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    Show("a variable", op);
    TFE_DeleteTensorHandle(variables[i]);
  }
  ShowTensor("its first value", TFE_TensorHandleResolve(matrix, status));
}

// The name stands for one op, and then for another.
static void Functions(TFE_TensorHandle* matrix) {
  const char* bodies[] = {"Neg", "Square"};
  for (int i = 0; i < 2; ++i) {
    TF_Graph* graph = TF_NewGraph();
    const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
    const TF_Output y = Unary(graph, bodies[i], "y", x);
    TF_Function* function =
        TF_GraphToFunction(graph, "Own", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
    TFE_ContextAddFunction(context, function, status);
    TF_DeleteFunction(function);
    TF_DeleteGraph(graph);
    Show("a function", Op("Own", 1, &matrix));
    TFE_ContextRemoveFunction(context, "Own", status);
    printf("it is still there: %d\n", TFE_ContextHasFunction(context, "Own"));
  }
}

static void SeededRandomNumbers(void) {
  TF_Tensor* size = Int(2);
  TF_SetShape(size, (int64_t[]){1}, 1);
  TFE_TensorHandle* shape = Handle(size);
  for (int i = 0; i < 3; ++i) {
    if (i == 2) TFE_ContextClearCaches(context);
    TFE_Op* op = Op("RandomUniform", 1, &shape);
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
    TFE_OpSetAttrInt(op, "seed", 7);
    Show("random", op);
  }
  TFE_DeleteTensorHandle(shape);
}

void Run(const char* model, const char* scratch) {
  (void)model, (void)scratch;
  TFE_ContextOptions* options = TFE_NewContextOptions();
  context = TFE_NewContext(options, status);
  TFE_DeleteContextOptions(options);
  TFE_TensorHandle* matrix = Handle(Floats(2, (int64_t[]){2, 2}, (float[]){1, 2, 3, 4}));
  TFE_TensorHandle* zero = Handle(Int(0));
  printf("a handle: type %d, rank %d, %d elements, on %s\n", TFE_TensorHandleDataType(matrix),
         TFE_TensorHandleNumDims(matrix, status), (int)TFE_TensorHandleNumElements(matrix, status),
         TFE_TensorHandleDeviceName(matrix, status));
  TFE_DeleteTensorHandle(TFE_TensorHandleCopyToDevice(matrix, context, "/device:GPU:0", status));
  ShowCode("copying to a device that is not there");
  TFE_DeleteTensorHandle(TFE_TensorHandleCopyToDevice(matrix, context, "CPU:0", status));
  ShowCode("copying to the CPU");

  Ops(matrix, zero);
  Variables(matrix);
  Functions(matrix);
  SeededRandomNumbers();
  TFE_DeleteTensorHandle(matrix);
  TFE_DeleteTensorHandle(zero);
  TFE_DeleteContext(context);
}
