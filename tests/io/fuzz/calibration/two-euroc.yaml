sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [0.020796604, -0.999764597, 0.006184788, -0.03, 0.999601573, 0.020674336, -0.019216315, -0.04, 0.019083925, 0.006581958, 0.99979622, 0.01, 0.0, 0.0, 0.0, 1.0]
rate_hz: 30
resolution: [672, 376]
camera_model: pinhole
intrinsics: [452.3, 451.8, 338.4, 187.6]
distortion_model: radial-tangential
distortion_coefficients: [-0.081, 0.019, 0.0003, -0.0002]
sensor_type: camera
T_BS:
  cols: 4
  rows: 4
  data: [0.021273578, -0.999759807, 0.005269165, -0.028035922, 0.999659933, 0.021191359, -0.015196853, 0.042972095, 0.015081542, 0.005590665, 0.999870637, 0.010950689, 0.0, 0.0, 0.0, 1.0]
rate_hz: 30
resolution: [672, 376]
camera_model: pinhole
intrinsics: [453.1, 452.5, 332.9, 188.1]
distortion_model: radial-tangential
distortion_coefficients: [-0.078, 0.017, -0.0001, 0.0002]
