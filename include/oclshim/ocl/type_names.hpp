// Part of <oclshim/ocl.hpp>: OpenCL C's names for OpenCV's types, for use in flags.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Types are numbered as in OpenCV 4: the depth, plus 8 for each channel after the first.
// Each function throws on a type that OpenCL C lacks.

#ifndef OCLSHIM_OCL_TYPE_NAMES_HPP
#define OCLSHIM_OCL_TYPE_NAMES_HPP

#include "detail.hpp"

#include <string>

namespace oclshim {
namespace ocl {
namespace detail {

struct PixelType {
    // OpenCV's depths in order, then the integer that is as wide as a double.
    enum Scalar { UCHAR, CHAR, USHORT, SHORT, INT, FLOAT, DOUBLE, HALF, ULONG, SCALARS };
    enum { DEPTHS = 8, MAX_CHANNELS = 16 };

    static PixelType of(int depth, int channels, const char *function) {
        require(depth >= 0 && depth < DEPTHS, "there is no such depth", function);
        require((channels >= 1 && channels <= 4) || channels == 8 || channels == MAX_CHANNELS,
                "OpenCL C has vectors of 2, 3, 4, 8 and 16 channels only", function);
        return PixelType{static_cast<Scalar>(depth), channels};
    }

    // As in OpenCV, a matrix's flags above the low 12 bits are ignored.
    static PixelType of(int type, const char *function) {
        const int code = type & 0xFFF;
        return of(code % DEPTHS, code / DEPTHS + 1, function);
    }

    PixelType asInteger() const {
        return PixelType{scalar == FLOAT    ? INT
                         : scalar == DOUBLE ? ULONG
                         : scalar == HALF   ? SHORT
                                            : scalar,
                         channels};
    }

    const char *name() const {
        struct Names {
            Names() {
                const char *const stems[SCALARS] = {"uchar", "char",   "ushort", "short", "int",
                                                    "float", "double", "half",   "ulong"};
                for (int stem = 0; stem < SCALARS; stem++)
                    for (int length = 1; length <= MAX_CHANNELS; length++)
                        all[stem][length - 1] =
                            stems[stem] + (length > 1 ? std::to_string(length) : String());
            }
            String all[SCALARS][MAX_CHANNELS];
        };
        return neverDestroyed<Names>().all[scalar][channels - 1].c_str();
    }

    Scalar scalar;
    int channels;
};

} // namespace detail

/// The type's name, such as "float4". Never freed.
inline const char *typeToStr(int t) { return detail::PixelType::of(t, "typeToStr").name(); }

/// The integer type with the same channels and size, such as "int4" for "float4". Never freed.
inline const char *memopTypeToStr(int t) {
    return detail::PixelType::of(t, "memopTypeToStr").asInteger().name();
}

/// As `memopTypeToStr`, with narrow channels packed together, such as "int" for "uchar4". Never freed.
inline const char *vecopTypeToStr(int t) {
    typedef detail::PixelType Type;
    const Type type = Type::of(t, "vecopTypeToStr");
    if (type.scalar > Type::SHORT || type.channels == 1 || type.channels == 3)
        return type.asInteger().name();
    const int bytes = type.channels * (type.scalar <= Type::CHAR ? 1 : 2);
    return (bytes == 2 ? Type{Type::SHORT, 1} : Type{Type::INT, bytes / 4}).name();
}

/// The function that converts `cn` channels from one depth to another, such as "convert_uchar4_sat",
/// written to `buf`; for equal depths, the constant "noconvert". Throws if `buf` is too short.
inline const char *convertTypeStr(int sdepth, int ddepth, int cn, char *buf, size_t buf_size) {
    typedef detail::PixelType Type;
    const char *const function = "convertTypeStr";
    if (sdepth == ddepth)
        return "noconvert";
    String name = String("convert_") + Type::of(ddepth, cn, function).name();
    if (ddepth < Type::FLOAT) {
        const bool fits = ddepth == Type::INT || (ddepth == Type::SHORT && sdepth <= Type::CHAR) ||
                          (ddepth == Type::USHORT && sdepth == Type::UCHAR);
        name += fits ? "" : "_sat";
        name += sdepth >= Type::FLOAT ? "_rte" : "";
    }
    detail::require(buf != nullptr && name.size() < buf_size, "the buffer is null or too short", function);
    buf[name.copy(buf, name.size())] = '\0';
    return buf;
}

/// The same, for a buffer of at least 25 bytes.
inline const char *convertTypeStr(int sdepth, int ddepth, int cn, char *buf) {
    return convertTypeStr(sdepth, ddepth, cn, buf, sizeof "convert_ushort16_sat_rte");
}

} // namespace ocl
} // namespace oclshim

#endif
