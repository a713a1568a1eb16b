target_sources(yoke_linalg PRIVATE header.cpp last_number.cpp reader.cpp scanner.cpp writer.cpp)
