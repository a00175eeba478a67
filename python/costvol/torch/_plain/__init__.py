"""The operators in PyTorch's own, for ONNX. Each takes the arguments of the registered one.

They use only what both exporters turn into standard operators, and take sizes from the tensors, so
that dynamic axes work.
"""
