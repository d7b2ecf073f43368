// A small SavedModel, laid out as TensorFlow 2 lays them out.
#pragma once

#include <filesystem>

#include "storage/checkpoint/checkpoint.h"
#include "tests/test_kit.h"

namespace sluice::testing {

// "serving_default" is y = x * w by way of a call. "lookup" gives a word's line in an asset.
inline constexpr const char* kSavedModelText = R"pb(
  saved_model_schema_version: 1
  meta_graphs {
    meta_info_def { tags: "serve" }
    graph_def {
      node {
        name: "in"
        op: "Placeholder"
        attr {
          key: "dtype"
          value { type: DT_FLOAT }
        }
      }
      node {
        name: "w"
        op: "VarHandleOp"
        attr {
          key: "dtype"
          value { type: DT_FLOAT }
        }
        attr {
          key: "shape"
          value { shape { dim { size: 2 } } }
        }
      }
      node {
        name: "out"
        op: "scale"
        input: [ "in", "w" ]
      }
      node {
        name: "path"
        op: "Placeholder"
        attr {
          key: "dtype"
          value { type: DT_STRING }
        }
      }
      node {
        name: "keys"
        op: "Const"
        attr {
          key: "dtype"
          value { type: DT_STRING }
        }
        attr {
          key: "value"
          value { tensor { dtype: DT_STRING string_val: "model/w/VALUE" } }
        }
      }
      node {
        name: "slices"
        op: "Const"
        attr {
          key: "dtype"
          value { type: DT_STRING }
        }
        attr {
          key: "value"
          value { tensor { dtype: DT_STRING string_val: "" } }
        }
      }
      node {
        name: "stored"
        op: "RestoreV2"
        input: [ "path", "keys", "slices" ]
        attr {
          key: "dtypes"
          value { list { type: DT_FLOAT } }
        }
      }
      node {
        name: "restore"
        op: "assign"
        input: [ "stored", "w", "^stored" ]
      }
      node {
        name: "value"
        op: "ReadVariableOp"
        input: "w"
        attr {
          key: "dtype"
          value { type: DT_FLOAT }
        }
      }
      node {
        name: "save"
        op: "SaveV2"
        input: [ "path", "keys", "slices", "value" ]
        attr {
          key: "dtypes"
          value { list { type: DT_FLOAT } }
        }
      }
      node {
        name: "asset"
        op: "Placeholder"
        attr {
          key: "dtype"
          value { type: DT_STRING }
        }
      }
      node {
        name: "table"
        op: "HashTableV2"
        attr {
          key: "key_dtype"
          value { type: DT_STRING }
        }
        attr {
          key: "value_dtype"
          value { type: DT_STRING }
        }
      }
      node {
        name: "fill"
        op: "InitializeTableFromTextFileV2"
        input: [ "table", "asset" ]
        attr {
          key: "key_index"
          value { i: -2 }
        }
        attr {
          key: "value_index"
          value { i: -1 }
        }
      }
      node {
        name: "word"
        op: "Placeholder"
        attr {
          key: "dtype"
          value { type: DT_STRING }
        }
        attr {
          key: "shape"
          value { shape { dim { size: -1 } } }
        }
      }
      node {
        name: "line"
        op: "LookupTableFindV2"
        input: [ "table", "word", "slices" ]
        attr {
          key: "Tin"
          value { type: DT_STRING }
        }
        attr {
          key: "Tout"
          value { type: DT_STRING }
        }
      }
      library {
        function {
          signature {
            name: "assign"
            input_arg { name: "value" type: DT_FLOAT }
            input_arg { name: "handle" type: DT_RESOURCE }
            control_output: "set"
          }
          node_def {
            name: "set"
            op: "AssignVariableOp"
            input: [ "handle", "value" ]
            attr {
              key: "dtype"
              value { type: DT_FLOAT }
            }
          }
          control_ret { key: "set" value: "set" }
        }
        function {
          signature {
            name: "scale"
            input_arg { name: "x" type: DT_FLOAT }
            input_arg { name: "handle" type: DT_RESOURCE }
            output_arg { name: "y" type: DT_FLOAT }
          }
          node_def {
            name: "read"
            op: "ReadVariableOp"
            input: "handle"
            attr {
              key: "dtype"
              value { type: DT_FLOAT }
            }
          }
          node_def {
            name: "mul"
            op: "Mul"
            input: [ "x", "read:value:0" ]
            attr {
              key: "T"
              value { type: DT_FLOAT }
            }
          }
          ret { key: "y" value: "mul:z:0" }
        }
      }
      versions { producer: 1000 }
    }
    saver_def { filename_tensor_name: "path:0" save_tensor_name: "save" restore_op_name: "restore" }
    signature_def {
      key: "serving_default"
      value {
        inputs {
          key: "x"
          value { name: "in:0" }
        }
        outputs {
          key: "y"
          value { name: "out:0" }
        }
      }
    }
    signature_def {
      key: "lookup"
      value {
        inputs {
          key: "word"
          value { name: "word:0" }
        }
        outputs {
          key: "line"
          value { name: "line:0" }
        }
      }
    }
    signature_def {
      key: "__saved_model_init_op"
      value {
        outputs {
          key: "__saved_model_init_op"
          value { name: "fill" }
        }
      }
    }
    asset_file_def {
      tensor_info { name: "asset:0" }
      filename: "words.txt"
    }
    object_graph_def { nodes { user_object { identifier: "root" } } }
  }
)pb";

// Writes it as `folder`/model, with w = [2, 3] and the words "zero" and "one".
inline std::filesystem::path WriteSavedModel(const ScratchFolder& folder) {
  std::filesystem::path model = folder.path() / "model";
  std::filesystem::create_directories(model / "variables");
  std::filesystem::create_directories(model / "assets");
  folder.Write("model/saved_model.pbtxt", kSavedModelText);
  folder.Write("model/assets/words.txt", "\xEF\xBB\xBFzero\r\none\r\n\r\n");
  EXPECT_THAT(internal::WriteCheckpoint(model / "variables" / "variables",
                                        {{"model/w/VALUE", Floats({2}, {2, 3})}}),
              IsOk());
  return model;
}

}  // namespace sluice::testing
