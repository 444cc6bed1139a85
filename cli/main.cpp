#include "program.hpp"

int main(int argc, char** argv) { return trtdyno::cli::run_program({argv + 1, argv + argc}); }
