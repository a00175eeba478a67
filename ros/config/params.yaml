# Copy this for params_file. `ros2 param describe` tells of each parameter.
/**:
  ros__parameters:
    min_height: 0.2
    max_height: 2.0
    voxel_size: 0.1
