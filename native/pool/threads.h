#pragma once

namespace abreast {

// Starts a detached thread that takes no signals, so that the process's own go to threads that expect them.
// False if the system refuses.
bool startThread(void* (*main)(void*), void* argument);

}  // namespace abreast
