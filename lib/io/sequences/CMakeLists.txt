costvol_add_archive(SOURCES frame_name.cpp frames.cpp pair_files.cpp pairing.cpp IMPORTS lib/io)
