<?xml version="1.0"?>
<opencv_storage>
<R type_id="opencv-matrix"><rows>3</rows><cols>1</cols><dt>d</dt><data>0. 0.01 0.</data></R>
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -5.0e-01 <!-- metres --> 0. 0.</data></T>
<imageSize>640 480</imageSize>
</opencv_storage>
