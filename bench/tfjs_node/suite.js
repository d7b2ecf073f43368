// suite.js MODEL NAME: runs the SavedModel, and then the tests of tfjs-core on the backend of
// tfjs-node. It lists them in NAME.passed and NAME.failed.
const assert = require('assert');
const fs = require('fs');
const Jasmine = require('jasmine');

const [model, name] = process.argv.slice(2);
const runner = new Jasmine();
const tf = require('@tensorflow/tfjs-node');
require('@tensorflow/tfjs-core/dist/public/chained_ops/register_all_chained_ops');
require('@tensorflow/tfjs-core/dist/register_all_gradients');
require('@tensorflow/tfjs-core/dist/jasmine_util').setTestEnvs([
  {name: 'node', backendName: 'tensorflow', flags: {}, isDataSync: true},
]);
require('@tensorflow/tfjs-core/dist/tests');

async function runSavedModel() {
  const loaded = await tf.node.loadSavedModel(model);
  const y = loaded.predict(tf.tensor2d([[1, 10]])).arraySync();
  loaded.dispose();
  assert.deepStrictEqual(y, [[31, 42]]);
  console.log('SavedModel:', JSON.stringify(y));
}

function runTests() {
  const lists = {passed: [], failed: []};
  runner.loadConfig({random: false});
  runner.clearReporters();
  runner.addReporter({
    specDone({id, fullName, status, failedExpectations}) {
      lists[status]?.push(`${fullName} (${id})\n`.replace(/\n(?!$)/g, ' '));
      for (const {message} of failedExpectations) console.log(`FAILED ${fullName}: ${message}`);
    },
  });
  runner.onComplete(() => {
    for (const [status, names] of Object.entries(lists)) {
      fs.writeFileSync(`${name}.${status}`, names.sort().join(''));
    }
    process.exit(0);
  });
  runner.execute();
}

runSavedModel().then(runTests);
