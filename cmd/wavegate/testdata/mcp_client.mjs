// Drives "wavegate mcp" with the official TypeScript client, and prints a line for each thing that it sees.
import { rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'

const require = createRequire(import.meta.url)
const { Client } = require('@modelcontextprotocol/sdk/client/index.js')
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js')

const client = new Client({ name: 'test', version: '1' })
await client.connect(new StdioClientTransport({ command: 'wavegate', args: ['mcp'], env: process.env }))
const call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options)

console.log('tools:', (await client.listTools()).tools.map((tool) => tool.name).join(' '))
console.log('criteria:', (await call('criteria')).structuredContent.criteria[0].text)
console.log('standard input:', (await call('check', { issue: '-' })).isError)

// With this file the tests wait for ever, so the next check can only end if this one was cancelled.
writeFileSync('slow', '')
const cancel = new AbortController()
const onprogress = ({ message }) => message.includes('verify tests') && cancel.abort('cancelled')
console.log('slow:', await call('check', {}, { signal: cancel.signal, onprogress }).catch((error) => error.message))
rmSync('slow')

const counts = []
const checked = await call('check', undefined, { onprogress: ({ progress }) => counts.push(progress) })
const { outcome, findings } = checked.structuredContent
console.log('check:', outcome, checked.content[0].text.split(':')[0], counts.slice(0, 3).join(' '))
const { rule, findings: named } = (await call('explain', { key: findings[0].key })).structuredContent
console.log('explain:', rule, named.length)
const [sibling] = (await call('siblings')).structuredContent.siblings
console.log('siblings:', sibling.branch, sibling.status)
await client.close()
