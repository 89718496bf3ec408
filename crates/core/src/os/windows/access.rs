//! Who owns a file, and who may write it.

use std::ffi::c_void;
use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;
use std::{io, slice};

use once_cell::sync::OnceCell;
use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACL, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, INHERIT_ONLY_ACE,
    OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_INFORMATION_CLASS, TOKEN_MANDATORY_LABEL,
    TOKEN_QUERY, TOKEN_USER, TokenIntegrityLevel, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_WRITE_DATA, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, own, wide};

/// As on Unix, user 0 stands for the accounts that may do anything.
const SUPERUSER: u32 = 0;
pub const THIS_USER: u32 = 1;
const UNKNOWN_USER: u32 = 2;

/// The system, the administrators, and the installer that owns Program Files.
const SUPERUSERS: [&str; 3] =
    ["S-1-5-18", "S-1-5-32-544", "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"];
/// Each of these stands for the owner.
const OWNER_ALIASES: [&str; 2] = ["S-1-3-0", "S-1-3-4"];
/// What an app container is granted only narrows what its user may do.
const APP_CONTAINER_PREFIX: &str = "S-1-15-";

const WRITING: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;
/// The plain and the conditional kind of entry that grants rights. They start alike.
const GRANTING: [u8; 2] = [0, 9];

/// A block that the system allocated for us.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or ours to free.
        unsafe { LocalFree(self.0) };
    }
}

/// Such as `S-1-5-18`.
///
/// # Safety
/// `sid` is null or a security identifier.
unsafe fn name_of(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: by the contract above; on success `text` ends in a NUL.
    unsafe {
        check((!sid.is_null() && ConvertSidToStringSidW(sid, &mut text) != 0).into())?;
        let _freed = Local(text.cast());
        let length = (0..).take_while(|at| *text.add(*at) != 0).count();
        Ok(String::from_utf16_lossy(slice::from_raw_parts(text, length)))
    }
}

/// A record of the process's token. The buffer is aligned, and has room for the longest identifier.
fn read_token(which: TOKEN_INFORMATION_CLASS, buffer: &mut [u64; 16]) -> io::Result<()> {
    // SAFETY: the token is closed once, and the buffer has the size that is given.
    unsafe {
        let mut token = null_mut();
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let (token, size) = (own(token)?, size_of_val(buffer) as u32);
        check(GetTokenInformation(token.as_raw_handle(), which, buffer.as_mut_ptr().cast(), size, &mut 0))
    }
}

fn this_user() -> io::Result<&'static str> {
    static NAME: OnceCell<String> = OnceCell::new();
    let find = || {
        let mut buffer = [0; 16];
        read_token(TokenUser, &mut buffer)?;
        // SAFETY: the record has just been written, and points into the buffer.
        unsafe { name_of((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid) }
    };
    NAME.get_or_try_init(find).map(String::as_str)
}

/// Whether its integrity level is high, as after "Run as administrator".
pub fn is_elevated() -> bool {
    let mut buffer = [0; 16];
    // SAFETY: the record has just been written, and points into the buffer.
    let level = read_token(TokenIntegrityLevel, &mut buffer)
        .and_then(|()| unsafe { name_of((*buffer.as_ptr().cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid) });
    level.is_ok_and(|name| ["S-1-16-12288", "S-1-16-16384"].contains(&&*name))
}

fn number_of(name: &str) -> u32 {
    match name {
        _ if SUPERUSERS.contains(&name) => SUPERUSER,
        _ if this_user().is_ok_and(|user| user == name) => THIS_USER,
        _ => twox_hash::XxHash3_64::oneshot(name.as_bytes()) as u32 | 1 << 31,
    }
}

/// The owner, and whether a stranger can write. What cannot be learned counts as the worst.
pub fn of(file: &File) -> (u32, bool) {
    let (mut owner, mut list, mut all) = (null_mut(), null_mut(), Local(null_mut()));
    let (handle, wanted) = (file.as_raw_handle(), OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
    // SAFETY: the owner and the list are null or point into `all`, which outlives their use.
    unsafe {
        GetSecurityInfo(
            handle,
            SE_FILE_OBJECT,
            wanted,
            &mut owner,
            null_mut(),
            &mut list,
            null_mut(),
            &mut all.0,
        );
        let owner = name_of(owner).map_or(UNKNOWN_USER, |name| number_of(&name));
        (owner, list.as_ref().is_none() || lets_strangers_write(list, owner))
    }
}

/// # Safety
/// `list` is an access list.
unsafe fn lets_strangers_write(list: *const ACL, owner: u32) -> bool {
    let is_trusted = |name: String| {
        [SUPERUSER, THIS_USER, owner].contains(&number_of(&name))
            || OWNER_ALIASES.contains(&&*name)
            || name.starts_with(APP_CONTAINER_PREFIX)
    };
    // SAFETY: by the contract above. Every entry starts with a header and a mask, and in those
    // that grant, the identifier follows.
    unsafe {
        (0..(*list).AceCount).any(|index| {
            let mut entry = null_mut();
            GetAce(list, index.into(), &mut entry) == 0 || {
                let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
                GRANTING.contains(&(*entry).Header.AceType)
                    && u32::from((*entry).Header.AceFlags) & INHERIT_ONLY_ACE == 0
                    && (*entry).Mask & WRITING != 0
                    && !name_of((&raw mut (*entry).SidStart).cast()).is_ok_and(is_trusted)
            }
        })
    }
}

/// A folder that inherits no rights, and gives them only to this user and the system. What is
/// made in it inherits that.
pub fn make_private_dir(path: &[u16]) -> io::Result<()> {
    let rights = wide(format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)", this_user()?));
    let mut parsed = Local(null_mut());
    // SAFETY: both strings end in a NUL, and `parsed` outlives its use.
    unsafe {
        check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights.as_ptr(),
            SDDL_REVISION_1,
            &mut parsed.0,
            null_mut(),
        ))?;
        let attributes = SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: parsed.0,
            bInheritHandle: 0,
        };
        check(CreateDirectoryW(path.as_ptr(), &attributes))
    }
}
