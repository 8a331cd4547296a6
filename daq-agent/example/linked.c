/* The same function in a program of your own, which takes the options of `scits-daq receive`.
 *
 *     cc -I daq-agent/include daq-agent/example/linked.c daq-agent/example/threshold.c -L artifacts/daq -lscitsdaq
 */
#include <scitsdaq.h>

int main(int argc, char **argv) {
    return scits_daq_receive(argc, argv, &scits_daq_exported_function);
}
