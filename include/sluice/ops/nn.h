// Neural-network ops. The class axis is the last.
#pragma once

#include "sluice/graph_builder.h"

namespace sluice {

Output BiasAdd(const Output& value, const Output& bias);
Output Softmax(const Output& logits);
Output LogSoftmax(const Output& logits);

// Each gives a loss for each row of [batch, classes] logits. Labels are probabilities of that
// shape, or for the sparse form a vector of class numbers.
Output SoftmaxCrossEntropy(const Output& logits, const Output& labels);
Output SparseSoftmaxCrossEntropy(const Output& logits, const Output& labels);

}  // namespace sluice
