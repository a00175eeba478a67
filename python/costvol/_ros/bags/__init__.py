"""costvol-bag. Only this part needs the rosbags library."""
