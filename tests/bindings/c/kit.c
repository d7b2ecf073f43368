#include "kit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TF_Status* status;

int main(int argc, char** argv) {
  if (argc != 3) return EXIT_FAILURE;
  status = TF_NewStatus();
  Run(argv[1], argv[2]);
  TF_DeleteStatus(status);
  return EXIT_SUCCESS;
}

void ShowCode(const char* what) {
  printf("%s: code %d\n", what, TF_GetCode(status));
  TF_SetStatus(status, TF_OK, "");  // Some of TensorFlow's functions do nothing after an error.
}

void RequireOk(void) {
  if (TF_GetCode(status) == TF_OK) return;
  printf("unexpected code %d: %s\n", TF_GetCode(status), TF_Message(status));
  (void)fflush(stdout);
  abort();
}

static void ShowElement(TF_DataType type, const void* data, int64_t i) {
  if (type == TF_FLOAT) printf(" %.5g", ((const float*)data)[i]);
  if (type == TF_INT32) printf(" %d", ((const int32_t*)data)[i]);
  if (type == TF_INT64) printf(" %" PRId64, ((const int64_t*)data)[i]);
  if (type == TF_BOOL) printf(" %d", ((const unsigned char*)data)[i]);
  if (type == TF_STRING) {
    const TF_TString* text = (const TF_TString*)data + i;
    printf(" '%.*s'", (int)TF_TString_GetSize(text), TF_TString_GetDataPointer(text));
  }
}

void ShowTensor(const char* what, TF_Tensor* tensor) {
  printf("%s: type %d [", what, TF_TensorType(tensor));
  for (int i = 0; i < TF_NumDims(tensor); ++i)
    printf("%s%" PRId64, i ? "," : "", TF_Dim(tensor, i));
  printf("]");
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); ++i) {
    ShowElement(TF_TensorType(tensor), TF_TensorData(tensor), i);
  }
  printf("\n");
  TF_DeleteTensor(tensor);
}

TF_Tensor* Floats(int rank, const int64_t* dims, const float* values) {
  size_t length = sizeof(float);
  for (int i = 0; i < rank; ++i) length *= dims[i];
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, dims, rank, length);
  memcpy(TF_TensorData(tensor), values, length);
  return tensor;
}

TF_Tensor* Float(float value) { return Floats(0, NULL, &value); }

TF_Tensor* Int(int32_t value) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_INT32, NULL, 0, sizeof value);
  memcpy(TF_TensorData(tensor), &value, sizeof value);
  return tensor;
}

TF_Tensor* Text(const char* text) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_TString_Init(TF_TensorData(tensor));
  TF_TString_AssignView(TF_TensorData(tensor), text, strlen(text));
  return tensor;
}

TF_Output Finish(TF_OperationDescription* description) {
  const TF_Output output = {TF_FinishOperation(description, status), 0};
  RequireOk();
  return output;
}

TF_Output Constant(TF_Graph* graph, const char* name, TF_Tensor* value) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Const", name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return Finish(description);
}

TF_Output Placeholder(TF_Graph* graph, const char* name, TF_DataType type) {
  TF_OperationDescription* description = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(description, "dtype", type);
  return Finish(description);
}

TF_Output Unary(TF_Graph* graph, const char* op, const char* name, TF_Output x) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  TF_AddInput(description, x);
  return Finish(description);
}

TF_Output Binary(TF_Graph* graph, const char* op, const char* name, TF_Output x, TF_Output y) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  TF_AddInput(description, x);
  TF_AddInput(description, y);
  return Finish(description);
}

TF_Output Named(TF_Graph* graph, const char* name) {
  return (TF_Output){TF_GraphOperationByName(graph, name), 0};
}

TF_Output DoubleUpToTen(TF_Graph* graph, TF_Output x) {
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  loop.name = "loop";
  loop.cond_output = Binary(loop.cond_graph, "Less", "less", loop.cond_inputs[0],
                            Constant(loop.cond_graph, "ten", Float(10)));
  loop.body_outputs[0] = Binary(loop.body_graph, "Mul", "twice", loop.body_inputs[0],
                                Constant(loop.body_graph, "two", Float(2)));
  TF_Output y;
  TF_FinishWhile(&loop, status, &y);
  RequireOk();
  return y;
}

TF_Session* NewSession(TF_Graph* graph) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  RequireOk();
  TF_DeleteSessionOptions(options);
  return session;
}

void ShowRun(const char* what, TF_Session* session, TF_Output feed, TF_Tensor* value,
             TF_Output fetch) {
  TF_Tensor* result = NULL;
  TF_SessionRun(session, NULL, &feed, &value, value != NULL, &fetch, &result, 1, NULL, 0, NULL,
                status);
  TF_DeleteTensor(value);
  if (result != NULL) {
    ShowTensor(what, result);
  } else {
    ShowCode(what);
  }
}

void ShowStep(const char* what, TF_Session* session, TF_Output feed, TF_Tensor* value,
              TF_Output target) {
  const TF_Operation* operation = target.oper;
  TF_SessionRun(session, NULL, &feed, &value, value != NULL, NULL, NULL, 0, &operation, 1, NULL,
                status);
  TF_DeleteTensor(value);
  ShowCode(what);
}
