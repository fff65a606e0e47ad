#if __has_include("absent.h")
#endif
