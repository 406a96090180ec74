orrery_test(support_test SOURCES layers_test.cpp support_test.cpp)
