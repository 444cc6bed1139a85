#include "program.hpp"

int main(int argc, char** argv) {
  return argc > 0 ? trtdyno::cli::run_program({argv, argv + argc}) : 2;
}
