# Prepares a header for Doxygen.

# The headers indent a formula by two spaces, where Doxygen wants four.
s|^( *///)   |\1       |

# Breathe would declare the namespace anew for each header, so conf.py opens it instead.
s|^namespace costvol.*||
s|^\}  // namespace costvol.*||

# A declaration of the library's own.
/^namespace io \{/,/^\}/s/.*//
