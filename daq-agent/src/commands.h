/* These are the commands of scits-daq. Each takes its own name in argv[0], and returns the exit
 * code. */
#pragma once

int simulate_command(int argc, char **argv);
int relay_command(int argc, char **argv);
int incast_command(int argc, char **argv);
int doctor_command(int argc, char **argv);
int inspect_command(int argc, char **argv);
int export_command(int argc, char **argv);
int bench_command(int argc, char **argv);
