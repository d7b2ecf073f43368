// What the C programs share. Each prints what it sees of the API, and nothing that is particular to
// one library, such as the text of an error.
#pragma once

#include <stdint.h>

#include "tensorflow/c/c_api.h"

// Every call is given this one.
extern TF_Status* status;

// The program's own part. It is given the folder of the SavedModel, and an empty one to write in.
void Run(const char* model, const char* scratch);

// Prints the code of the last call, and clears it.
void ShowCode(const char* what);
// Ends the program unless the last call has succeeded.
void RequireOk(void);
// Prints the tensor, and deletes it.
void ShowTensor(const char* what, TF_Tensor* tensor);

TF_Tensor* Floats(int rank, const int64_t* dims, const float* values);
TF_Tensor* Float(float value);
TF_Tensor* Int(int32_t value);
// The text must outlive the tensor.
TF_Tensor* Text(const char* text);

// Output 0 of the operation, which must be right.
TF_Output Finish(TF_OperationDescription* description);
// Takes over `value`.
TF_Output Constant(TF_Graph* graph, const char* name, TF_Tensor* value);
TF_Output Placeholder(TF_Graph* graph, const char* name, TF_DataType type);
TF_Output Unary(TF_Graph* graph, const char* op, const char* name, TF_Output x);
TF_Output Binary(TF_Graph* graph, const char* op, const char* name, TF_Output x, TF_Output y);
TF_Output Named(TF_Graph* graph, const char* name);
// A loop that doubles x until it is at least 10.
TF_Output DoubleUpToTen(TF_Graph* graph, TF_Output x);

TF_Session* NewSession(TF_Graph* graph);
// Feeds `value`, which it takes over, unless that is null. Prints the fetch, or the error's code.
void ShowRun(const char* what, TF_Session* session, TF_Output feed, TF_Tensor* value,
             TF_Output fetch);
// The same for a target.
void ShowStep(const char* what, TF_Session* session, TF_Output feed, TF_Tensor* value,
              TF_Output target);

#define NO_FEED (TF_Output){NULL, 0}, NULL
