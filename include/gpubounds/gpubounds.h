/* The public header of gpubounds. A program needs no header to be checked. */
#ifndef GPUBOUNDS_GPUBOUNDS_H
#define GPUBOUNDS_GPUBOUNDS_H

#define GPUBOUNDS_VERSION_MAJOR 0
#define GPUBOUNDS_VERSION_MINOR 1

#endif
