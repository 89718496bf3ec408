// Part of <oclshim/ocl.hpp>: Bundle. OpenCV has nothing like it.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_BUNDLE_HPP
#define OCLSHIM_OCL_BUNDLE_HPP

#include "program.hpp"

namespace oclshim {
namespace ocl {

/// Programs and their binaries, as `oclshim pack --opencv` writes them.
///
/// A bundle that is missing or damaged does not throw. The object is empty, and `getProg` puts the
/// cause in `errmsg`.
class Bundle {
public:
    /// An empty object.
    Bundle() noexcept {}
    /// A bundle in memory, such as `oclshim_embed_kernels` gives. The bytes are not copied, and must
    /// last as long as this object and its copies.
    Bundle(const void *bytes, size_t size) { noteFailure(oclshim_bundle_open(bytes, size, handle_.out())); }
    /// A bundle in a file.
    explicit Bundle(const String &path) {
        noteFailure(oclshim_bundle_open_file(path.c_str(), handle_.out()));
    }
    /// The bundle of a C handle, which stays yours; empty for none. Throws on a stale one.
    explicit Bundle(oclshim_bundle bundle) : handle_(bundle, "Bundle") {}

    /// Whether it stands for no bundle.
    bool empty() const { return handle_.empty(); }
    /// Its C handle, borrowed, or none.
    oclshim_bundle handle() const noexcept { return handle_.get(); }

    /// The program that was packed with this name and these flags, in the default context. `flags` may
    /// be "" if the name was packed with only one set. The program always has the flags that OpenCV
    /// adds for the device: where no binary has them, the bundle's source is built. On failure it is
    /// empty, and `errmsg` has the log or the cause; otherwise `errmsg` is untouched.
    Program getProg(const String &name, const String &flags, String &errmsg) const {
        const Context &context = Context::getDefault();
        if (!context.empty())
            return getProg(context, name, flags, errmsg);
        errmsg = String("there is no default context: ") + oclshim_last_error();
        return Program();
    }
    /// The same, in `context`.
    Program getProg(const Context &context, const String &name, const String &flags, String &errmsg) const {
        if (context.empty()) {
            errmsg = "the Context is empty";
            return Program();
        }
        detail::ProgramHandle program;
        request(context.handle(), name, flags, program, errmsg);
        return Program(program.get());
    }

protected:
    oclshim_status request(oclshim_context context, const String &name, const String &flags,
                           detail::ProgramHandle &program, String &errmsg) const {
        if (empty()) {
            errmsg = openError_.empty() ? "the Bundle is empty" : openError_;
            return openStatus_;
        }
        const oclshim_status status =
            oclshim_bundle_program(handle(), context, name.c_str(), flags.c_str(),
                                   detail::opencvOptions<OCLSHIM_PROGRAM_REMEMBER>(), program.out());
        if (status != OCLSHIM_OK)
            errmsg = detail::lastLogOrError();
        return status;
    }

private:
    void noteFailure(oclshim_status status) {
        if (status != OCLSHIM_OK) {
            openStatus_ = status;
            openError_ = oclshim_last_error();
        }
    }

    detail::Handle<oclshim_bundle, oclshim_bundle_retain, oclshim_bundle_release> handle_;
    oclshim_status openStatus_ = OCLSHIM_ERROR_INVALID_ARGUMENT;
    String openError_;
};

} // namespace ocl
} // namespace oclshim

#endif
