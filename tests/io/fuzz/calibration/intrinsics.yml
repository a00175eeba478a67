%YAML:1.0
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 900., 0., 400., 0.,
       901., 300., 0., 0., 1. ]
D1: !!opencv-matrix
   rows: 1
   cols: 4
   dt: d
   data: [ -0.3, 1.0e-01, 0., 0. ]
K2: [ [902, 0, 401], [0, 903, 301], [0, 0, 1] ]
D2: [ -0.3, 0.1, 0, 0 ]
