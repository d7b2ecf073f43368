// Runs tests/package/model through TensorFlow's C API, and prints "31 42". See docs/c-api.md.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tensorflow/c/c_api.h>

static void ExitOnError(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  (void)fprintf(stderr, "%s\n", TF_Message(status));
  _Exit(EXIT_FAILURE);
}

int main(void) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char* tag = "serve";
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, "model", &tag, 1, graph, NULL, status);
  ExitOnError(status);

  // `sluice summary model` lists these names.
  const TF_Output x = {TF_GraphOperationByName(graph, "serving_default_x"), 0};
  const TF_Output y = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_Tensor* input = TF_AllocateTensor(TF_FLOAT, (int64_t[]){1, 2}, 2, sizeof(float[2]));
  memcpy(TF_TensorData(input), (float[]){1, 10}, sizeof(float[2]));
  TF_Tensor* output = NULL;
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, status);
  ExitOnError(status);
  const float* values = TF_TensorData(output);
  printf("%g %g\n", values[0], values[1]);

  TF_DeleteTensor(output);
  TF_DeleteTensor(input);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}
