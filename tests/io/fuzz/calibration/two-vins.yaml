%YAML:1.0
num_of_cam: 2
cam0_calib: "cam0.yaml"
cam1_calib: "cam1.yaml"
image_width: 672
image_height: 376
body_T_cam0: !!opencv-matrix
   rows: 4
   cols: 4
   dt: d
   data: [ 0.020796604, -0.999764597, 0.006184788, -0.03, 0.999601573, 0.020674336, -0.019216315, -0.04, 0.019083925, 0.006581958, 0.99979622, 0.01, 0.0, 0.0, 0.0, 1.0 ]
body_T_cam1: !!opencv-matrix
   rows: 4
   cols: 4
   dt: d
   data: [ 0.021273578, -0.999759807, 0.005269165, -0.028035922, 0.999659933, 0.021191359, -0.015196853, 0.042972095, 0.015081542, 0.005590665, 0.999870637, 0.010950689, 0.0, 0.0, 0.0, 1.0 ]
%YAML:1.0
---
model_type: PINHOLE
camera_name: cam0
image_width: 672
image_height: 376
distortion_parameters:
   k1: -0.081
   k2: 0.019
   p1: 0.0003
   p2: -0.0002
projection_parameters:
   fx: 452.3
   fy: 451.8
   cx: 338.4
   cy: 187.6
