# A project of its own, against an installed trtdyno.
cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

find_package(trtdyno 0.1 REQUIRED)
add_executable(library library.cpp)
target_link_libraries(library PRIVATE trtdyno::trtdyno)
