#pragma once

#include <stdexcept>

namespace coopref {

/// The base of every error that coopref raises on purpose.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or a file is malformed. The command exits with 2.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// The program breaks a rule, whose name starts the message. The command exits with 3.
class UndefinedBehavior : public Error {
 public:
  using Error::Error;
};

/// The device, the profile or coopref does not offer what is needed. The command exits with 4.
class Unsupported : public Error {
 public:
  using Error::Error;
};

}  // namespace coopref
