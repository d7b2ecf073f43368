// Building, walking, exporting and importing graphs.
#include <inttypes.h>
#include <stdio.h>

#include "kit.h"

static void ShowShape(TF_Graph* graph, TF_Output output) {
  int64_t dims[8];
  const int rank = TF_GraphGetTensorNumDims(graph, output, status);
  TF_GraphGetTensorShape(graph, output, dims, rank, status);
  RequireOk();
  printf(" rank %d", rank);
  for (int i = 0; i < rank; ++i) printf(" %" PRId64, dims[i]);
}

static void ShowGraph(TF_Graph* graph) {
  size_t position = 0;
  for (TF_Operation* op; (op = TF_GraphNextOperation(graph, &position)) != NULL;) {
    printf("  %s = %s on '%s' (", TF_OperationName(op), TF_OperationOpType(op),
           TF_OperationDevice(op));
    for (int i = 0; i < TF_OperationNumInputs(op); ++i) {
      const TF_Output input = TF_OperationInput((TF_Input){op, i});
      printf(" %s:%d/%d", TF_OperationName(input.oper), input.index,
             TF_OperationInputType((TF_Input){op, i}));
    }
    TF_Operation* controls[4];
    const int num_controls = TF_OperationGetControlInputs(op, controls, 4);
    for (int i = 0; i < num_controls; ++i) printf(" ^%s", TF_OperationName(controls[i]));
    printf(" ), awaited by %d", TF_OperationNumControlOutputs(op));
    for (int i = 0; i < TF_OperationNumOutputs(op); ++i) {
      const TF_Output output = {op, i};
      printf("; type %d, read by %d,", TF_OperationOutputType(output),
             TF_OperationOutputNumConsumers(output));
      ShowShape(graph, output);
    }
    printf("\n");
  }
}

static TF_Graph* Build(void) {
  TF_Graph* graph = TF_NewGraph();
  const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  TF_GraphSetTensorShape(graph, x, (int64_t[]){-1, 2}, 2, status);
  TF_GraphSetTensorShape(graph, x, (int64_t[]){1, 3}, 2, status);
  ShowCode("a shape that does not fit");
  const TF_Output w =
      Constant(graph, "w", Floats(2, (int64_t[]){2, 3}, (float[]){1, 2, 3, 4, 5, 6}));
  const TF_Output product = Binary(graph, "MatMul", "layer/product", x, w);

  TF_OperationDescription* concat = TF_NewOperation(graph, "ConcatV2", "concat");
  TF_AddInputList(concat, (TF_Output[]){product, x}, 2);
  TF_AddInput(concat, Constant(graph, "axis", Int(1)));
  TF_AddControlInput(concat, w.oper);
  TF_SetDevice(concat, "/device:CPU:0");
  TF_ColocateWith(concat, w.oper);
  TF_Operation* joined = Finish(concat).oper;
  printf("lengths of lists: %d %d\n", TF_OperationInputListLength(joined, "values", status),
         TF_OperationOutputListLength(joined, "output", status));

  TF_OperationDescription* variable = TF_NewOperation(graph, "VariableV2", "variable");
  TF_SetAttrType(variable, "dtype", TF_INT32);
  TF_SetAttrShape(variable, "shape", (int64_t[]){4}, 1);
  Finish(variable);
  return graph;
}

static void ShowRefusal(const char* what, TF_Graph* graph, const char* op, const char* name,
                        int count, const TF_Output* inputs) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  for (int i = 0; i < count; ++i) TF_AddInput(description, inputs[i]);
  if (TF_FinishOperation(description, status) == NULL) ShowCode(what);
}

static void Refusals(TF_Graph* graph) {
  const TF_Output w = Named(graph, "w");
  ShowRefusal("an unknown op", graph, "NoSuchOp", "a", 0, NULL);
  ShowRefusal("a name that is taken", graph, "Neg", "w", 1, &w);
  ShowRefusal("too few inputs", graph, "AddV2", "a", 1, &w);
  ShowRefusal("mixed types", graph, "AddV2", "a", 2, (TF_Output[]){w, Named(graph, "axis")});
  ShowRefusal("shapes that do not fit", graph, "MatMul", "a", 2, (TF_Output[]){w, w});
  ShowRefusal("a missing attr", graph, "Placeholder", "a", 0, NULL);
  printf("left behind: %d\n", TF_GraphOperationByName(graph, "a") != NULL);
}

static void ShowMetadata(TF_Operation* op, const char* name) {
  const TF_AttrMetadata about = TF_OperationGetAttrMetadata(op, name, status);
  RequireOk();
  printf("%s: list %d of %" PRId64 ", kind %d", name, about.is_list, about.list_size, about.type);
  if (about.type == TF_ATTR_STRING || about.type == TF_ATTR_SHAPE)
    printf(", size %" PRId64, about.total_size);
  printf("\n");
}

static void Attrs(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_OperationDescription* description = TF_NewOperation(graph, "FIFOQueueV2", "queue");
  TF_SetAttrTypeList(description, "component_types", (TF_DataType[]){TF_FLOAT, TF_STRING}, 2);
  TF_SetAttrShapeList(description, "shapes", (const int64_t*[]){(int64_t[]){2, 3}, (int64_t[]){4}},
                      (int[]){2, 1}, 2);
  TF_SetAttrString(description, "shared_name", "jobs", 4);
  TF_SetAttrStringList(description, "_words", (const void*[]){"one", "three"}, (size_t[]){3, 5}, 2);
  TF_SetAttrFloatList(description, "_floats", (float[]){0.5F, 2}, 2);
  TF_SetAttrValueProto(description, "_flag", "\x28\x01", 2, status);
  TF_Operation* op = Finish(description).oper;
  printf("attrs: %d\n", TF_OperationGetNumAttrs(op));
  const char* names[] = {"component_types", "shapes",  "shared_name", "capacity",
                         "_words",          "_floats", "_flag"};
  for (int i = 0; i < 7; ++i) ShowMetadata(op, names[i]);

  int64_t capacity = 0;
  TF_OperationGetAttrInt(op, "capacity", &capacity, status);
  unsigned char flag = 0;
  TF_OperationGetAttrBool(op, "_flag", &flag, status);
  char name[5] = "";
  TF_OperationGetAttrString(op, "shared_name", name, 4, status);
  TF_DataType types[2];
  TF_OperationGetAttrTypeList(op, "component_types", types, 2, status);
  float floats[2];
  TF_OperationGetAttrFloatList(op, "_floats", floats, 2, status);
  printf("values: %" PRId64 " %d %s %d %d %g %g\n", capacity, flag, name, types[0], types[1],
         floats[0], floats[1]);

  int64_t* shapes[2];
  int ranks[2];
  int64_t sizes[3];
  TF_OperationGetAttrShapeList(op, "shapes", shapes, ranks, 2, sizes, 3, status);
  printf("shapes: %d %d, %" PRId64 " %" PRId64 "\n", ranks[0], ranks[1], shapes[0][1],
         shapes[1][0]);
  void* words[2];
  size_t lengths[2];
  char letters[8];
  TF_OperationGetAttrStringList(op, "_words", words, lengths, 2, letters, 7, status);
  ShowCode("too little storage");
  TF_OperationGetAttrStringList(op, "_words", words, lengths, 2, letters, 8, status);
  printf("second word: %.*s\n", (int)lengths[1], (const char*)words[1]);
  TF_OperationGetAttrInt(op, "absent", &capacity, status);
  ShowCode("an attr that is not there");
  TF_OperationGetAttrMetadata(op, "absent", status);
  ShowCode("its metadata");
  TF_OperationGetAttrInt(op, "shared_name", &capacity, status);
  ShowCode("an attr of another kind");

  TF_Tensor* value = NULL;
  const TF_Output seven = Constant(graph, "seven", Int(7));
  TF_OperationGetAttrTensor(seven.oper, "value", &value, status);
  ShowTensor("a tensor attr", value);
  if (TF_TryEvaluateConstant(graph, Unary(graph, "Square", "square", seven), &value, status)) {
    ShowTensor("a constant's square", value);
  }
  printf("a placeholder is constant: %d\n",
         TF_TryEvaluateConstant(graph, Placeholder(graph, "x", TF_FLOAT), &value, status));
  TF_DeleteGraph(graph);
}

static void Import(const TF_Buffer* graph_def) {
  TF_Graph* graph = TF_NewGraph();
  TF_ImportGraphDefOptions* options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, &(TF_Buffer){"\xff\xff", 2, NULL}, options, status);
  ShowCode("importing garbage");
  TF_GraphImportGraphDef(graph, &(TF_Buffer){"\n\x09\n\x01n\x12\x04Nope", 11, NULL}, options,
                         status);
  ShowCode("importing an unknown op");
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  ShowCode("importing");
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  ShowCode("importing again");

  const TF_Output row = Constant(graph, "row", Floats(2, (int64_t[]){1, 2}, (float[]){1, 10}));
  TF_ImportGraphDefOptionsSetPrefix(options, "layer");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, 1);
  TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, row);
  TF_ImportGraphDefOptionsAddInputMapping(options, "absent", 2, row);
  TF_ImportGraphDefOptionsAddControlDependency(options, row.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options, "concat", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options, "w");
  TF_ImportGraphDefResults* results =
      TF_GraphImportGraphDefWithResults(graph, graph_def, options, status);
  RequireOk();
  int count = 0;
  TF_Output* outputs = NULL;
  TF_Operation** operations = NULL;
  const char** missing = NULL;
  int* indices = NULL;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &missing, &indices);
  printf("returned %s and %s; %d missing: %s:%d\n", TF_OperationName(outputs[0].oper),
         TF_OperationName(operations[0]), count, missing[0], indices[0]);
  TF_DeleteImportGraphDefOptions(options);

  options = TF_NewImportGraphDefOptions();
  TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
  TF_GraphImportGraphDef(graph, graph_def, options, status);
  TF_DeleteImportGraphDefOptions(options);
  ShowGraph(graph);

  TF_Session* session = NewSession(graph);
  ShowRun("the imported graph", session, NO_FEED, outputs[0]);
  TF_DeleteImportGraphDefResults(results);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

void Run(const char* model, const char* scratch) {
  (void)model, (void)scratch;
  TF_Graph* graph = Build();
  Refusals(graph);
  ShowGraph(graph);
  Attrs();

  TF_Buffer* buffer = TF_NewBuffer();
  TF_GraphGetOpDef(graph, "NoSuchOp", buffer, status);
  ShowCode("the OpDef of an unknown op");
  TF_GraphToGraphDef(graph, buffer, status);
  TF_GraphToGraphDef(graph, buffer, status);
  ShowCode("exporting into a full buffer");
  TF_DeleteGraph(graph);
  Import(buffer);
  TF_DeleteBuffer(buffer);
}
