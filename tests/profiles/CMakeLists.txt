coopref_test(profiles profile_test.cpp)
