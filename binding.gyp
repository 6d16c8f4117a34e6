# The sources and flags come from scripts/native-config.mjs, which CMakeLists.txt reads too.
{
  'targets': [
    {
      'target_name': 'abreast',
      'sources': ['<!@(node scripts/native-config.mjs sources)'],
      'include_dirs': ['native'],
      'defines': ['<!@(node scripts/native-config.mjs defines)'],
      'cflags_cc': ['<!@(node scripts/native-config.mjs cflags)'],
      'cflags_cc!': ['-fno-exceptions', '-fno-rtti'],
      'ldflags': ['<!@(node scripts/native-config.mjs ldflags)'],
      'libraries': ['<!@(node scripts/native-config.mjs libraries)'],
      'xcode_settings': {
        'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
        'GCC_ENABLE_CPP_RTTI': 'YES',
        'OTHER_CPLUSPLUSFLAGS': ['<!@(node scripts/native-config.mjs cflags)'],
        'OTHER_LDFLAGS': ['<!@(node scripts/native-config.mjs ldflags)'],
      },
    },
  ],
}
