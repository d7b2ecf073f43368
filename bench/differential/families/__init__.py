"""Case generators, in a module for each family of ops.

Every public function of these modules is a generator. It takes a Draw, adds ops to TensorFlow's
default graph, and returns the tensor or the tensors to compare.
"""
