// This component's value is every answer given in one tab: true, false or null by the pair's id.
const answers = {};
const pairs = () => document.getElementById(element.closest('[id$=-answers]').id.replace(/answers$/, 'pairs'));

function answer(pair, value) {
    answers[pair.dataset.pair] = value;
    for (const button of pair.querySelectorAll('button'))
        button.setAttribute('aria-pressed', (button.value === 'yes') === value);
    props.value = JSON.stringify(answers);
    trigger('input');
}

function ownPair({target}) {
    const pair = target.closest?.('[data-pair]');
    return pair && pairs()?.contains(pair) ? pair : null;
}

document.addEventListener('click', event => {
    const pair = ownPair(event), button = pair && event.target.closest('button');
    if (button) answer(pair, button.getAttribute('aria-pressed') === 'true' ? null : button.value === 'yes');
});

document.addEventListener('keydown', event => {
    const pair = ownPair(event), key = event.key.toLowerCase();
    if (!pair || event.ctrlKey || event.metaKey || event.altKey) return;
    const steps = {y: 1, n: 1, u: 0, arrowdown: 1, arrowup: -1};
    if (!(key in steps)) return;
    event.preventDefault();
    if (key.length === 1 && !event.repeat) answer(pair, {y: true, n: false, u: null}[key]);
    const next = [pair.previousElementSibling, pair, pair.nextElementSibling][steps[key] + 1];
    if (next && (key.length > 1 || !event.repeat)) next.querySelector('button').focus();
});
