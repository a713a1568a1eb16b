target_sources(yoke_linalg PRIVATE header.cpp output_file.cpp reader.cpp scanner.cpp writer.cpp)
