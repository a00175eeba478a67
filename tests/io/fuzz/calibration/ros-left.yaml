image_width: 640
image_height: 480
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: [900, 0, 400, 0, 901, 300, 0, 0, 1]
distortion_model: equidistant
distortion_coefficients:
  data: [0.1, 0.01, 0, 0]
rectification_matrix:
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  data: [700, 0, 320, 0, 0, 700, 240, 0, 0, 0, 1, 0]
