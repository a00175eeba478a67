cam0:
  camera_model: pinhole
  intrinsics: [900, 901, 400, 300]
  distortion_model: radtan
  distortion_coeffs: [-0.3, 0.1, 0, 0]
  resolution: [640, 480]
cam1:
  T_cn_cnm1:
  - [1.0, 0, 0, -0.5]
  - [0, 1, 0, 0]
  - [0, 0, 1, 0]
  - [0, 0, 0, 1]
  intrinsics: [902, 903, 401, 301]
  distortion_model: equidistant
  distortion_coeffs: [0.1, 0.01, 0, 0]
  resolution: [640, 480]
