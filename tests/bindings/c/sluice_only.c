// Where Sluice differs from TensorFlow on purpose.
#include <stdio.h>

#include "kit.h"

// Sluice's headers do not declare what it leaves out.
// NOLINTBEGIN(readability-identifier-naming)
void* TF_NewServer(const void* proto, size_t length, TF_Status* outcome);
void TF_UpdateEdge(TF_Graph* graph, TF_Output source, TF_Input input, TF_Status* outcome);
// NOLINTEND(readability-identifier-naming)

static void LeftOut(void) {
  printf("a server is null: %d\n", TF_NewServer("", 0, status) == NULL);
  printf("%d: %s\n", TF_GetCode(status), TF_Message(status));
  TF_UpdateEdge(NULL, (TF_Output){NULL, 1}, (TF_Input){NULL, 2}, status);
  printf("%d: %s\n", TF_GetCode(status), TF_Message(status));
}

static TF_Output List(TF_Graph* graph, const char* name, const char* item) {
  TF_Tensor* tensor = Text(item);
  TF_SetShape(tensor, (int64_t[]){1}, 1);
  return Constant(graph, name, tensor);
}

static TF_Output Save(TF_Graph* graph, const char* name, TF_Output path) {
  TF_OperationDescription* save = TF_NewOperation(graph, "SaveV2", name);
  TF_AddInput(save, path);
  TF_AddInput(save, Named(graph, "names"));
  TF_AddInput(save, Named(graph, "slices"));
  TF_AddInputList(save, (TF_Output[]){Named(graph, "names")}, 1);
  return Finish(save);
}

static void Paths(const char* scratch) {
  char prefix[1024];
  (void)snprintf(prefix, sizeof prefix, "%s/checkpoint", scratch);
  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = NewSession(graph);
  List(graph, "names", "name");
  List(graph, "slices", "");
  const TF_Output fed = Placeholder(graph, "fed", TF_STRING);
  const TF_Output longer =
      Binary(graph, "Add", "longer", fed, Constant(graph, "suffix", Text("-2")));
  ShowStep("saving where the caller says", session, fed, Text(prefix), Save(graph, "a", fed));
  ShowStep("saving beside that", session, fed, Text(prefix), Save(graph, "b", longer));
  ShowStep("saving where the graph says", session, NO_FEED,
           Save(graph, "c", Constant(graph, "own", Text(prefix))));
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

// In TensorFlow, writing to a fetch can change the graph, and these gradients fail.
static void Values(const char* model) {
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_LoadSessionFromSavedModel(options, NULL, model, (const char*[]){"serve"},
                                                     1, graph, NULL, status);
  TF_DeleteSessionOptions(options);
  const TF_Output one = Constant(graph, "one", Float(1));
  TF_Tensor* fetched = NULL;
  TF_SessionRun(session, NULL, NULL, NULL, 0, &one, &fetched, 1, NULL, 0, NULL, status);
  *(float*)TF_TensorData(fetched) = 2;
  TF_DeleteTensor(fetched);
  ShowRun("a constant whose fetch was overwritten", session, NO_FEED, one);

  TF_Output y = Named(graph, "StatefulPartitionedCall");
  TF_Output weights = Named(graph, "Variable");
  TF_Output slope;
  TF_AddGradients(graph, &y, 1, &weights, 1, NULL, status, &slope);
  RequireOk();
  ShowRun("the gradient of a SavedModel's weights", session, Named(graph, "serving_default_x"),
          Floats(2, (int64_t[]){1, 2}, (float[]){1, 10}), slope);

  TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  y = DoubleUpToTen(graph, x);
  TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &slope);
  RequireOk();
  ShowRun("the gradient of a loop", session, x, Float(1.5F), slope);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

// x * a random number, inside a function.
static void RandomCall(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  TF_OperationDescription* random = TF_NewOperation(graph, "RandomUniform", "random");
  TF_AddInput(random, Unary(graph, "Shape", "shape", x));
  TF_SetAttrType(random, "dtype", TF_FLOAT);
  TF_Output y = Binary(graph, "Mul", "y", x, Finish(random));
  TF_Function* noisy =
      TF_GraphToFunction(graph, "Noisy", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
  TF_GraphCopyFunction(graph, noisy, NULL, status);
  TF_DeleteFunction(noisy);
  y = Unary(graph, "Noisy", "call", x);
  TF_Output slope;
  TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &slope);
  ShowCode("the gradient of a call that draws random numbers");
  TF_DeleteGraph(graph);
}

void Run(const char* model, const char* scratch) {
  LeftOut();
  Paths(scratch);
  Values(model);
  RandomCall();
}
