/*
 * Constants that old OpenCL headers lack.    SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * Each is defined only if it is missing, and is spelled as Khronos spells it, so this header may
 * come before or after CL/cl.h and CL/cl_ext.h.
 */
#ifndef OCLSHIM_CL_COMPAT_H
#define OCLSHIM_CL_COMPAT_H

#ifndef CL_COMMAND_BARRIER
#define CL_COMMAND_BARRIER 0x1205
#endif

#ifndef CL_COMMAND_FILL_BUFFER
#define CL_COMMAND_FILL_BUFFER 0x1207
#endif

#ifndef CL_COMMAND_FILL_IMAGE
#define CL_COMMAND_FILL_IMAGE 0x1208
#endif

#ifndef CL_COMMAND_MIGRATE_MEM_OBJECTS
#define CL_COMMAND_MIGRATE_MEM_OBJECTS 0x1206
#endif

#ifndef CL_DEVICE_DOUBLE_FP_CONFIG
#define CL_DEVICE_DOUBLE_FP_CONFIG 0x1032
#endif

#ifndef CL_DEVICE_HALF_FP_CONFIG
#define CL_DEVICE_HALF_FP_CONFIG 0x1033
#endif

#ifndef CL_MEM_OBJECT_IMAGE1D
#define CL_MEM_OBJECT_IMAGE1D 0x10F4
#endif

#ifndef CL_MEM_OBJECT_IMAGE1D_ARRAY
#define CL_MEM_OBJECT_IMAGE1D_ARRAY 0x10F5
#endif

#ifndef CL_MEM_OBJECT_IMAGE1D_BUFFER
#define CL_MEM_OBJECT_IMAGE1D_BUFFER 0x10F6
#endif

#ifndef CL_MEM_OBJECT_IMAGE2D_ARRAY
#define CL_MEM_OBJECT_IMAGE2D_ARRAY 0x10F3
#endif

#ifndef CL_PLATFORM_ICD_SUFFIX_KHR
#define CL_PLATFORM_ICD_SUFFIX_KHR 0x0920
#endif

#ifndef CL_PLATFORM_NOT_FOUND_KHR
#define CL_PLATFORM_NOT_FOUND_KHR -1001
#endif

#endif
