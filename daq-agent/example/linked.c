/* This example runs the same function in a program of your own, which takes the options of
 * `scits-daq receive`.
 *
 *     cc linked.c threshold.c $(pkg-config --cflags --libs scitsdaq)
 */
#include <scitsdaq.h>

int main(int argc, char **argv) {
    return scits_daq_receive(argc, argv, &scits_daq_exported_function);
}
