// Gradients, functions and loops.
#include <stdio.h>

#include "kit.h"

static void Gradients(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  TF_Output w = Constant(graph, "w", Floats(2, (int64_t[]){2, 1}, (float[]){3, 4}));
  TF_Output y = Unary(graph, "Square", "y", Binary(graph, "MatMul", "product", x, w));
  TF_Session* session = NewSession(graph);
  const int64_t row[] = {1, 2};
  const float values[] = {1, 2};
  ShowRun("y", session, x, Floats(2, row, values), y);

  TF_Output slopes[2];
  TF_AddGradients(graph, &y, 1, (TF_Output[]){x, w}, 2, NULL, status, slopes);
  RequireOk();
  printf("named under: %.10s\n", TF_OperationName(slopes[0].oper));
  ShowRun("by x", session, x, Floats(2, row, values), slopes[0]);
  ShowRun("by w", session, x, Floats(2, row, values), slopes[1]);

  TF_Output seed = Constant(graph, "seed", Floats(2, (int64_t[]){1, 1}, (float[]){0.5F}));
  TF_AddGradients(graph, &y, 1, &w, 1, &seed, status, slopes + 1);
  printf("named under: %.12s\n", TF_OperationName(slopes[1].oper));
  ShowRun("with a seed", session, x, Floats(2, row, values), slopes[1]);
  TF_AddGradientsWithPrefix(graph, "own", &y, 1, &x, 1, NULL, status, slopes + 1);
  ShowRun("under a prefix", session, x, Floats(2, row, values), slopes[1]);
  TF_AddGradientsWithPrefix(graph, "own", &y, 1, &x, 1, NULL, status, slopes);
  ShowCode("a prefix that is taken");
  TF_AddGradients(graph, &y, 1, &seed, 1, NULL, status, slopes);
  ShowCode("by what y does not depend on");
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

// (a + b, a * b)
static TF_Function* SumAndProduct(void) {
  TF_Graph* body = TF_NewGraph();
  const TF_Output inputs[] = {Placeholder(body, "A", TF_FLOAT), Placeholder(body, "b", TF_FLOAT)};
  const TF_Output outputs[] = {Binary(body, "AddV2", "sum", inputs[0], inputs[1]),
                               Binary(body, "Mul", "product", inputs[0], inputs[1])};
  const TF_Operation* sum = outputs[0].oper;
  TF_GraphToFunction(body, "Half", 0, 1, &sum, 1, inputs, 1, outputs, NULL, NULL, NULL, status);
  ShowCode("a function that lacks an input");
  TF_Function* function = TF_GraphToFunction(body, "Both", 0, -1, NULL, 2, inputs, 2, outputs, NULL,
                                             NULL, "Two results.", status);
  RequireOk();
  TF_DeleteGraph(body);

  TF_Buffer* def = TF_NewBuffer();
  TF_FunctionToFunctionDef(function, def, status);
  TF_DeleteFunction(function);
  function = TF_FunctionImportFunctionDef(def->data, def->length, status);
  TF_DeleteBuffer(def);
  return function;
}

static void Functions(void) {
  TF_Graph* inner = TF_NewGraph();
  TF_Function* both = SumAndProduct();
  TF_GraphCopyFunction(inner, both, NULL, status);
  TF_GraphCopyFunction(inner, both, NULL, status);
  printf("%s twice: %d function\n", TF_FunctionName(both), TF_GraphNumFunctions(inner));
  const TF_Output a = Placeholder(inner, "a", TF_FLOAT);
  const TF_Output product = {Binary(inner, "Both", "call", a, a).oper, 1};
  TF_Function* square = TF_GraphToFunction(inner, "Squared", 1, -1, NULL, 1, &a, 1, &product,
                                           (const char*[]){"result"}, NULL, NULL, status);
  RequireOk();
  TF_DeleteGraph(inner);

  TF_Graph* graph = TF_NewGraph();
  TF_Session* session = NewSession(graph);
  TF_GraphCopyFunction(graph, both, NULL, status);
  TF_GraphCopyFunction(graph, square, NULL, status);
  const TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  const TF_Output sum = Binary(graph, "Both", "call", x, Constant(graph, "five", Float(5)));
  ShowRun("the sum", session, x, Float(2), sum);
  ShowRun("the product", session, x, Float(2), (TF_Output){sum.oper, 1});
  ShowRun("a call within a call", session, x, Float(2),
          Unary(graph, TF_FunctionName(square), "outer", sum));
  TF_DeleteFunction(both);
  TF_DeleteFunction(square);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

static void Loops(void) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = Placeholder(graph, "x", TF_FLOAT);
  const TF_WhileParams abandoned = TF_NewWhile(graph, &x, 1, status);
  TF_AbortWhile(&abandoned);

  const TF_Output y = DoubleUpToTen(graph, x);
  TF_Session* session = NewSession(graph);
  ShowRun("the loop", session, x, Float(1.5F), y);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

void Run(const char* model, const char* scratch) {
  (void)model, (void)scratch;
  Gradients();
  Functions();
  Loops();
}
