// Running a graph that grows, with variables, strings, devices and limits.
#include <pthread.h>
#include <stdio.h>

#include "kit.h"

static void Growth(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = NewSession(graph);
  const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  const TF_Output square = Unary(graph, "Square", "square", x);
  ShowRun("a node added after the session", session, x, Float(3), square);
  ShowRun("no feed", session, NO_FEED, square);
  ShowRun("a feed of another type", session, x, Int(3), square);
  ShowRun("an output that is not there", session, x, Float(3), (TF_Output){square.oper, 1});

  TF_OperationDescription* description = TF_NewOperation(graph, "VariableV2", "total");
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", NULL, 0);
  const TF_Output total = Finish(description);
  ShowRun("a variable with no value", session, NO_FEED, total);
  ShowStep("assigning", session, x, Float(10), Binary(graph, "Assign", "assign", total, x));
  ShowRun("adding", session, x, Float(2), Binary(graph, "AssignAdd", "add", total, square));
  const TF_Output negative = Unary(graph, "Neg", "negative", total);

  const TF_Output text = Placeholder(graph, "text", TF_STRING);
  const TF_Output twice = Binary(graph, "Add", "twice", text, text);
  ShowRun("a short string", session, text, Text("ab"), twice);
  ShowRun("a long string", session, text, Text("more than fits inside a TF_TString. "), twice);

  // As FFmpeg does.
  TF_DeleteGraph(graph);
  ShowRun("after the graph is deleted", session, NO_FEED, negative);
  TF_CloseSession(session, status);
  ShowRun("after the session is closed", session, NO_FEED, negative);
  TF_DeleteSession(session, status);
}

// A client fills one tensor again for each run.
static void ReusedMemory(void) {
  TF_Graph* graph = TF_NewGraph();
  const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  const TF_Output square = Binary(graph, "MatMul", "square", x, x);
  TF_Session* session = NewSession(graph);
  TF_Tensor* value = Floats(2, (int64_t[]){2, 2}, (float[]){1, 2, 3, 4});
  for (int run = 0; run < 3; ++run) {
    *(float*)TF_TensorData(value) = (float)run;
    TF_Tensor* result = NULL;
    TF_SessionRun(session, NULL, &x, &value, 1, &square, &result, 1, NULL, 0, NULL, status);
    ShowTensor("a refilled feed", result);
  }
  ShowTensor("the feed afterwards", value);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

static TF_Session* Configured(TF_Graph* graph, const char* config, size_t length) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, "\xff", 1, status);
  ShowCode("a damaged ConfigProto");
  TF_SetConfig(options, config, length, status);
  TF_Session* session = TF_NewSession(graph, options, status);
  RequireOk();
  TF_DeleteSessionOptions(options);
  return session;
}

static void Devices(void) {
  TF_Graph* graph = TF_NewGraph();
  const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  TF_OperationDescription* description = TF_NewOperation(graph, "Neg", "y");
  TF_AddInput(description, x);
  TF_SetDevice(description, "/cpu:1");
  const TF_Output y = Finish(description);

  // device_count {"CPU": 2}, intra_op_parallelism_threads: 2
  TF_Session* session = Configured(graph,
                                   "\n\x07\n\x03"
                                   "CPU\x10\x02\x10\x02",
                                   11);
  TF_DeviceList* list = TF_SessionListDevices(session, status);
  for (int i = 0; i < TF_DeviceListCount(list); ++i) {
    printf("%s is a %s, with memory %d\n", TF_DeviceListName(list, i, status),
           TF_DeviceListType(list, i, status), TF_DeviceListMemoryBytes(list, i, status) > 0);
  }
  TF_DeviceListName(list, 2, status);
  ShowCode("a device past the end");
  TF_DeleteDeviceList(list);
  ShowRun("on the second CPU", session, x, Float(1), y);
  TF_DeleteSession(session, status);

  session = Configured(graph, "", 0);
  ShowRun("without that CPU", session, x, Float(1), y);
  TF_DeleteSession(session, status);
  session = Configured(graph, "\x38\x01", 2);  // allow_soft_placement: true
  ShowRun("with soft placement", session, x, Float(1), y);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

typedef struct {
  TF_Session* session;
  TF_Output item;
  TF_Tensor* result;
} Reader;

static void* Read(void* argument) {
  Reader* reader = argument;
  TF_Status* own = TF_NewStatus();
  TF_SessionRun(reader->session, NULL, NULL, NULL, 0, &reader->item, &reader->result, 1, NULL, 0,
                NULL, own);
  TF_DeleteStatus(own);
  return NULL;
}

// One thread waits for what another has yet to add the nodes for.
static void Queue(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(graph, "FIFOQueueV2", "queue");
  TF_SetAttrTypeList(description, "component_types", (TF_DataType[]){TF_FLOAT}, 1);
  const TF_Output queue = Finish(description);
  description = TF_NewOperation(graph, "QueueDequeueV2", "item");
  TF_AddInput(description, queue);
  TF_SetAttrTypeList(description, "component_types", (TF_DataType[]){TF_FLOAT}, 1);
  Reader reader = {NewSession(graph), Finish(description), NULL};

  const TF_Buffer briefly = {"\x10\x14", 2, NULL};  // timeout_in_ms: 20
  TF_SessionRun(reader.session, &briefly, NULL, NULL, 0, &reader.item, &reader.result, 1, NULL, 0,
                NULL, status);
  ShowCode("waiting too long");

  pthread_t thread;
  pthread_create(&thread, NULL, Read, &reader);
  const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  description = TF_NewOperation(graph, "QueueEnqueueV2", "put");
  TF_AddInput(description, queue);
  TF_AddInputList(description, &x, 1);
  ShowStep("enqueuing", reader.session, x, Float(8), Finish(description));
  pthread_join(thread, NULL);
  ShowTensor("the other thread's item", reader.result);
  TF_DeleteSession(reader.session, status);
  TF_DeleteGraph(graph);
}

void Run(const char* model, const char* scratch) {
  (void)model, (void)scratch;
  Growth();
  ReusedMemory();
  Devices();
  Queue();
}
