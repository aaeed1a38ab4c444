/* The size of a page of memory. See docs/install.md for what that means on arm64. */
#pragma once

enum { PAGE_BYTES = 4096 };
