costvol_add_archive(SOURCES frames.cpp pairing.cpp IMPORTS lib/io)
