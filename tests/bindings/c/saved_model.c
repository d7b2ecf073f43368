// Loading a SavedModel, changing it, and saving and restoring by its own saver.
#include <stdio.h>
#include <unistd.h>

#include "kit.h"

static TF_Session* Load(const char* folder, const char* tag, TF_Graph* graph,
                        TF_Buffer* meta_graph) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, folder, &tag, 1, graph, meta_graph, status);
  TF_DeleteSessionOptions(options);
  return session;
}

static void Predict(const char* what, TF_Session* session, TF_Graph* graph) {
  ShowRun(what, session, Named(graph, "serving_default_x"),
          Floats(2, (int64_t[]){1, 2}, (float[]){1, 10}), Named(graph, "StatefulPartitionedCall"));
}

static void ShowFile(const char* prefix, const char* suffix) {
  char path[2048];
  (void)snprintf(path, sizeof path, "%s%s", prefix, suffix);
  printf("PREFIX%s exists: %d\n", suffix, access(path, F_OK) == 0);
}

void Run(const char* model, const char* scratch) {
  TF_Graph* graph = TF_NewGraph();
  Load(scratch, "serve", graph, NULL);
  ShowCode("a folder with no model");
  Load(model, "train", graph, NULL);
  ShowCode("another tag");
  TF_Buffer* meta_graph = TF_NewBuffer();
  TF_Session* session = Load(model, "serve", graph, meta_graph);
  RequireOk();
  printf("it has a MetaGraphDef: %d\n", meta_graph->length > 1000);
  TF_DeleteBuffer(meta_graph);
  int64_t dims[2];
  TF_GraphGetTensorShape(graph, Named(graph, "StatefulPartitionedCall"), dims, 2, status);
  printf("the shape of y: %d %d\n", (int)dims[0], (int)dims[1]);
  Predict("as loaded", session, graph);

  const TF_Output step =
      Constant(graph, "step", Floats(2, (int64_t[]){2, 2}, (float[]){1, 1, 1, 1}));
  const TF_Output train =
      Binary(graph, "AssignAddVariableOp", "train", Named(graph, "Variable"), step);
  ShowStep("training", session, NO_FEED, train);
  Predict("after one step", session, graph);

  char prefix[1024];
  (void)snprintf(prefix, sizeof prefix, "%s/checkpoint", scratch);
  const TF_Output path = Named(graph, "saver_filename");
  const TF_Output restore = Named(graph, "StatefulPartitionedCall_2");
  ShowStep("restoring too early", session, path, Text(prefix), restore);
  for (int i = 0; i < 2; ++i) {
    ShowStep("saving", session, path, Text(prefix), Named(graph, "StatefulPartitionedCall_1"));
    ShowStep("training", session, NO_FEED, train);
  }
  ShowFile(prefix, ".index");
  ShowFile(prefix, ".data-00000-of-00001");
  ShowFile(prefix, "_temp");
  Predict("after three steps", session, graph);
  ShowStep("restoring", session, path, Text(prefix), restore);
  Predict("as it was after two", session, graph);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}
