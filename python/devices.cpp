#include "python/devices.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "coopref/device.h"

namespace coopref {

void bind_devices(nanobind::module_& module) {
  const nanobind::call_guard<nanobind::gil_scoped_release> unlocked;
  nanobind::class_<DeviceOptions>(module, "DeviceOptions")
      .def(nanobind::init())
      .def_rw("device", &DeviceOptions::device)
      .def_rw("profile", &DeviceOptions::profile)
      .def_rw("compiler", &DeviceOptions::compiler)
      .def_rw("timeout", &DeviceOptions::timeout)
      .def_rw("validate", &DeviceOptions::validate)
      .def_rw("command", &DeviceOptions::command);

  nanobind::class_<CaseResult>(module, "CaseResult")
      .def_ro("verdict", &CaseResult::verdict)
      // A driver's or a compiler's message need not be UTF-8.
      .def_prop_ro("detail", [](const CaseResult& self) {
        return nanobind::bytes(self.detail.data(), self.detail.size());
      });

  nanobind::class_<DeviceUnderTest>(module, "DeviceUnderTest")
      .def(nanobind::init<const DeviceOptions&>(), unlocked)
      .def("description", &DeviceUnderTest::description)
      .def("run_case", &DeviceUnderTest::run_case, unlocked)
      .def("suite", &DeviceUnderTest::suite, unlocked)
      .def("run_test", &DeviceUnderTest::run_test, unlocked)
      .def("run_shader", &DeviceUnderTest::run_shader, unlocked);
}

}  // namespace coopref
