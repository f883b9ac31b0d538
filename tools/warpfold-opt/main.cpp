#include "warpfold/Compiler/Registration.h"

int main(int argc, char **argv) { return warpfold::runOptDriver(argc, argv); }
